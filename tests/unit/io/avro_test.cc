#include "io/avro_file.h"
#include "io/compression.h"
#include "support/testing.h"

namespace sandur::avro {
namespace {

constexpr const char* kSchema = R"({"type":"record","name":"r","namespace":"n","fields":[
  {"name":"a","type":"long","field-id":7},
  {"name":"b","type":["null","string"]},
  {"name":"c","type":{"type":"fixed","name":"two","size":2}},
  {"name":"d","type":{"type":"map","values":{"type":"array","items":"n.two"}}},
  {"name":"e","type":{"type":"float","logicalType":"other"}}]})";

std::string Sample(const std::string& codec, int64_t count) {
  Writer writer(kSchema, {{"key", "value"}}, codec);
  for (int64_t i = 0; i < count; ++i) {
    Encoder& out = writer.Next();
    out.Long(i % 2 == 0 ? INT64_MIN + i : INT64_MAX - i);
    out.OptionalBytes(i % 3 == 0 ? std::nullopt : std::optional(std::to_string(i)));
    out.Fixed("xy");
    out.Blocks(std::vector{"k"}, [&](const char* key) {
      out.Bytes(key);
      out.Blocks(std::vector{"ab", "cd"}, [&](const char* item) { out.Fixed(item); });
    });
    out.Float(0.5F);
  }
  return writer.Finish();
}

int64_t Count(std::string bytes) {
  int64_t count = 0;
  Reader(std::move(bytes)).ForEach([&](Decoder& in, const Schema& schema) {
    in.Skip(schema);
    ++count;
  });
  return count;
}

TEST(Avro, RoundTripsSeveralBlocksWithEveryCodec) {
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    const Reader reader(Sample(codec, 6000));
    EXPECT_EQ(reader.metadata().at("key"), "value");
    int64_t i = 0;
    reader.ForEach([&](Decoder& in, const Schema& schema) {
      const auto& members = in.Record(schema).members;
      ASSERT_EQ(members[0].id, 7);
      EXPECT_EQ(in.Long(*members[0].schema), i % 2 == 0 ? INT64_MIN + i : INT64_MAX - i);
      EXPECT_EQ(in.Bytes(*members[1].schema).value_or("null"),
                i % 3 == 0 ? "null" : std::to_string(i));
      EXPECT_TRUE(in.Scalar(*members[2].schema) == Value("xy"));
      in.Skip(*members[3].schema);
      EXPECT_TRUE(in.Scalar(*members[4].schema) == Value(0.5));
      ++i;
    });
    EXPECT_EQ(i, 6000) << codec;
  }
}

TEST(Avro, MatchesTheSpecificationsEncoding) {
  Encoder out;
  for (const int64_t value : {0, -1, 1, -64, 64}) out.Long(value);
  out.Bytes("foo");
  EXPECT_EQ(out.bytes(), std::string("\x00\x01\x02\x7f\x80\x01\x06\x66oo", 10));

  // A block with a negative count is followed by its size.
  Decoder in(std::string_view("\x03\x04\x06\x36\x00", 5));
  std::vector<int64_t> items;
  in.Blocks([&] { items.push_back(in.Long()); });
  EXPECT_THAT(items, testing::ElementsAre(3, 27));
}

TEST(Avro, RefusesDamage) {
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    const std::string whole = Sample(codec, 3);
    const size_t header = Sample(codec, 0).size();
    for (size_t size = 0; size < whole.size(); ++size) {
      if (size != header) EXPECT_ERROR(Count(whole.substr(0, size)), errc::kCorruptFile, "Avro");
    }
  }
  std::string flipped = Sample("snappy", 3);
  flipped[flipped.size() - 17] ^= 1;
  EXPECT_ERROR(Count(flipped), errc::kCorruptFile, "checksum");
  EXPECT_ERROR(Sample("bzip2", 1), errc::kUnsupportedFeature, "bzip2");
  EXPECT_ERROR(Decoder("\xfe\xff\xff\xff\x0f").Bytes(), errc::kCorruptFile, "cut short");
  for (const Compression method : {Compression::kGzip, Compression::kZstd, Compression::kSnappy}) {
    const std::string packed = Compress(method, std::string(100'000, 'a'));
    EXPECT_EQ(Decompress(method, packed), std::string(100'000, 'a'));
    EXPECT_ERROR(Decompress(method, packed.substr(0, packed.size() - 2)), errc::kCorruptFile,
                 "cut");
  }
}

TEST(Avro, RefusesSchemasThatWouldNeverEnd) {
  EXPECT_ERROR(ParseSchema(R"({"type":"record","name":"r","fields":[{"name":"a","type":"r"}]})"),
               errc::kCorruptFile, "recursive");
  std::string doubling = R"({"type":"record","name":"r0","fields":[]})";
  for (int i = 1; i < 40; ++i) {
    doubling =
        std::format(R"({{"type":"record","name":"r{}","fields":[{{"type":{}}},{{"type":"r{}"}}]}})",
                    i, doubling, i - 1);
  }
  EXPECT_ERROR(ParseSchema(doubling), errc::kCorruptFile, "too large");
  EXPECT_ERROR(ParseSchema(std::string(5000, '[') + std::string(5000, ']')), errc::kCorruptFile,
               "deeply");
}

}  // namespace
}  // namespace sandur::avro
