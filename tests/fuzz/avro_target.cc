#include "fuzz/targets.h"
#include "io/avro_file.h"

namespace sandur::fuzz {
namespace {

constexpr const char* kSchema = R"({"type":"record","name":"r","namespace":"n","fields":[
{"name":"a","field-id":1,"type":["null","long"]},
{"name":"b","type":{"type":"array","items":{"type":"fixed","name":"f","size":2}}},
{"name":"c","type":{"type":"map","values":"n.f"}},
{"name":"d","type":{"type":"enum","name":"e","symbols":["x"]}},
{"name":"e","type":"double"},{"name":"f","type":"boolean"}]})";

std::vector<std::string> MakeSeeds() {
  const std::vector<std::string> pairs = {"ab", "cd"};
  std::vector<std::string> seeds;
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    avro::Writer file(kSchema, {}, codec);
    for (int64_t number : {0, -300}) {
      avro::Encoder& out = file.Next();
      out.OptionalLong(number);
      out.Blocks(pairs, [&](const std::string& pair) { out.Fixed(pair); });
      out.Blocks(pairs, [&](const std::string& pair) {
        out.Bytes(pair);
        out.Fixed(pair);
      });
      out.Long(0);
      out.Double(0.5);
      out.Boolean(true);
    }
    seeds.push_back(file.Finish());
  }
  return seeds;
}

void Read(std::string_view input, Steps& steps) {
  steps.Try([&] {
    avro::Reader(std::string(input)).ForEach([](avro::Decoder& in, const avro::Schema& schema) {
      in.Skip(schema);
    });
  });
}

}  // namespace

Target AvroTarget() { return {"avro", MakeSeeds, Read}; }

}  // namespace sandur::fuzz
