#include "io/s3/output.h"

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/text.h"
#include "core/uuid.h"
#include "io/location.h"
#include "io/s3/input.h"
#include "io/s3/xml.h"

namespace sandur::s3 {
namespace {

// Tells our object from a rival's, even one with the same bytes, when a reply was lost.
constexpr const char* kMarkHeader = "x-amz-meta-sandur-write";
constexpr size_t kMostPartsInFlightPerFile = 4;
constexpr int kMostPartsInFlight = 12;

HttpHeaders NewObjectHeaders(const Bucket& bucket, const std::string& mark) {
  HttpHeaders headers = bucket.options().on_new_objects;
  headers[kMarkHeader] = mark;
  return headers;
}

Reply SendIfAbsent(Bucket& bucket, const std::string& key, std::string_view bytes,
                   const std::string& mark) {
  Request request{
      .method = "PUT", .key = key, .headers = NewObjectHeaders(bucket, mark), .body = bytes};
  request.headers["if-none-match"] = "*";
  return bucket.Send(request);
}

// What came of a conditional write. Throws only if it certainly failed.
Publication Settle(Bucket& bucket, const std::string& key, const std::string& mark,
                   const Reply& reply) {
  if (reply.ok()) return Publication::kPublished;
  if (!reply.in_doubt) {
    if (reply.status == 412) return Publication::kTaken;
    throw bucket.Failure(reply, "write", key);
  }
  const Reply stored = bucket.Send({.method = "HEAD", .key = key, .is_cleanup = true});
  // A missing object may be on its way, and an unmarked one may be in a store that keeps no marks.
  if (!stored.ok() || stored.Header(kMarkHeader).empty()) return Publication::kUnknown;
  return stored.Header(kMarkHeader) == mark ? Publication::kPublished : Publication::kTaken;
}

class Output final : public OutputFile {
 public:
  Output(std::shared_ptr<Bucket> bucket, std::string key)
      : bucket_(std::move(bucket)), key_(std::move(key)) {}

  ~Output() override {
    // A part that arrived after the abort could stay, and be charged for.
    in_flight_.clear();
    if (upload_id_.empty()) return;
    bucket_->Send(
        {.method = "DELETE", .key = key_, .query = {{"uploadId", upload_id_}}, .is_cleanup = true});
  }

  int64_t position() const override { return position_; }

  void Write(std::string_view bytes) override {
    position_ += std::ssize(bytes);
    CopyWaiting(0);
    Buffer(bytes);
  }

  void CopyFrom(const InputFile& source, int64_t offset, int64_t length) override {
    const auto* object = dynamic_cast<const Input*>(&source);
    if (object == nullptr || &object->bucket() != bucket_.get()) {
      for (const int64_t end = offset + length; offset < end;) {
        const int64_t count = std::min(end - offset, PartBytes());
        Write(source.Read(offset, count));
        offset += count;
      }
      return;
    }
    if (object != waiting_source_.get() || offset != waiting_.offset + waiting_.length) {
      CopyWaiting(0);
      waiting_source_ = object->shared_from_this();
      waiting_.offset = offset;
    }
    waiting_.length += length;
    position_ += length;
    CopyWaiting(PartBytes() + 2 * kSmallestPartBytes);
  }

  void Close() override {
    CopyWaiting(0);
    const Reply reply =
        upload_id_.empty() ? SendIfAbsent(*bucket_, key_, buffer_, mark_) : Complete();
    const Publication outcome = Settle(*bucket_, key_, mark_, reply);
    if (outcome == Publication::kUnknown) throw bucket_->Failure(reply, "write", key_);
    if (outcome == Publication::kTaken) {
      throw Error(errc::kIoError,
                  Format("cannot create s3://{}/{}: it exists already", bucket_->name(), key_));
    }
    upload_id_.clear();
    std::string().swap(buffer_);
  }

 private:
  size_t PartCount() const { return etags_.size() + in_flight_.size(); }

  // S3 takes only 10,000 parts, so those of a huge file grow.
  int64_t PartBytes() const {
    const size_t doublings = std::clamp<size_t>(PartCount() / 1000, 3, 9) - 3;
    return bucket_->options().part_bytes << doublings;
  }

  int64_t Room() const { return PartBytes() - std::ssize(buffer_); }

  void Buffer(std::string_view bytes) {
    while (!bytes.empty()) {
      const size_t count = std::min<size_t>(bytes.size(), Room());
      buffer_.append(bytes.substr(0, count));
      bytes.remove_prefix(count);
      if (Room() == 0) SendBuffer();
    }
  }

  // Copies until no more than `most_left` bytes wait. The store does it, except for what must fill
  // up a part that has new bytes, and for a range too short to be a part.
  void CopyWaiting(int64_t most_left) {
    while (waiting_.length > most_left) {
      const int64_t smallest = bucket_->options().equal_parts ? PartBytes() : kSmallestPartBytes;
      const int64_t filler =
          buffer_.empty() ? 0 : std::max<int64_t>(smallest - std::ssize(buffer_), 0);
      if (waiting_.length - filler < smallest) {
        PassThrough(std::min(waiting_.length, Room()));
      } else if (!buffer_.empty()) {
        PassThrough(filler);
        if (!buffer_.empty()) SendBuffer();
      } else {
        const bool takes_rest =
            !bucket_->options().equal_parts && waiting_.length < PartBytes() + smallest;
        StartPart([this, file = waiting_source_,
                   range = TakeWaiting(takes_rest ? waiting_.length : PartBytes())](size_t number) {
          return CopyPart(number, *file, range);
        });
      }
    }
  }

  ByteRange TakeWaiting(int64_t count) {
    waiting_.length -= count;
    return {std::exchange(waiting_.offset, waiting_.offset + count), count};
  }

  void PassThrough(int64_t count) {
    Buffer(waiting_source_->Read(TakeWaiting(count).offset, count));
  }

  Request PartRequest(size_t number) const {
    return {.method = "PUT",
            .key = key_,
            .query = {{"partNumber", std::to_string(number)}, {"uploadId", upload_id_}}};
  }

  std::string UploadPart(size_t number, std::string_view bytes) const {
    Request request = PartRequest(number);
    request.body = bytes;
    return bucket_->Require(request, "write").Header("etag");
  }

  std::string CopyPart(size_t number, const Input& source, ByteRange range) const {
    Request request = PartRequest(number);
    request.reply_root = "CopyPartResult";
    request.headers = {
        {"x-amz-copy-source", Format("/{}/{}", bucket_->name(), PercentEncode(source.key(), "/"))},
        {"x-amz-copy-source-if-match", source.etag()},
        {"x-amz-copy-source-range",
         Format("bytes={}-{}", range.offset, range.offset + range.length - 1)}};
    const Reply reply = bucket_->Send(request);
    std::string etag = reply.ok() ? xml::Text(reply.body, "ETag") : "";
    if (!etag.empty()) return etag;
    if (reply.failure) throw bucket_->Failure(reply, "write", key_);
    // Not every store can copy.
    return UploadPart(number, source.Read(range.offset, range.length));
  }

  void SendBuffer() {
    StartPart([this, bytes = std::exchange(buffer_, {})](size_t number) {
      return UploadPart(number, bytes);
    });
  }

  void BeginUpload() {
    const Reply reply = bucket_->Require({.method = "POST",
                                          .key = key_,
                                          .query = {{"uploads", ""}},
                                          .headers = NewObjectHeaders(*bucket_, mark_),
                                          .reply_root = "InitiateMultipartUploadResult"},
                                         "write");
    upload_id_ = xml::Text(reply.body, "UploadId");
    if (upload_id_.empty()) throw bucket_->Failure(reply, "write", key_);
  }

  // `send` gives the part's ETag. It runs in the background while there is room for that.
  void StartPart(std::function<std::string(size_t number)> send) {
    if (upload_id_.empty()) BeginUpload();
    AwaitParts(kMostPartsInFlightPerFile - 1);
    const size_t number = PartCount() + 1;
    const bool has_room = ++bucket_->parts_in_flight() <= kMostPartsInFlight;
    std::shared_ptr<Bucket> place(bucket_.get(),
                                  [](Bucket* bucket) { --bucket->parts_in_flight(); });
    in_flight_.push_back(std::async(
        std::launch::async, [send = std::move(send), place = std::move(place), number]() mutable {
          // The future would keep both until it is asked.
          const auto held = std::move(place);
          return std::exchange(send, nullptr)(number);
        }));
    if (!has_room) AwaitParts(0);
  }

  void AwaitParts(size_t most_left) {
    while (in_flight_.size() > most_left) {
      std::future<std::string> part = std::move(in_flight_.front());
      in_flight_.pop_front();
      etags_.push_back(part.get());
    }
  }

  Reply Complete() {
    if (!buffer_.empty()) SendBuffer();
    AwaitParts(0);
    std::string body = "<CompleteMultipartUpload>";
    for (size_t i = 0; i < etags_.size(); ++i)
      body += Format("<Part><PartNumber>{}</PartNumber>{}</Part>", i + 1,
                     xml::Element("ETag", etags_[i]));
    body += "</CompleteMultipartUpload>";
    return bucket_->Send({.method = "POST",
                          .key = key_,
                          .query = {{"uploadId", upload_id_}},
                          .headers = {{"content-type", "application/xml"}, {"if-none-match", "*"}},
                          .body = body,
                          .reply_root = "CompleteMultipartUploadResult"});
  }

  std::shared_ptr<Bucket> bucket_;
  std::string key_;
  std::string mark_ = RandomUuid();
  int64_t position_ = 0;
  std::string buffer_;
  // Follows the buffer. It waits because the next copy may continue it.
  std::shared_ptr<const Input> waiting_source_;
  ByteRange waiting_;
  // Set while there is an upload to abort.
  std::string upload_id_;
  std::vector<std::string> etags_;
  std::deque<std::future<std::string>> in_flight_;
};

bool HonoursIfNoneMatch(Bucket& bucket, const std::string& key) {
  const std::string mark = RandomUuid();
  const std::string probe = Format("{}.{}.tmp", key.substr(0, key.rfind('/') + 1), mark);
  Reply reply = SendIfAbsent(bucket, probe, "", mark);
  const bool may_exist = reply.ok() || reply.in_doubt;
  if (reply.ok()) reply = SendIfAbsent(bucket, probe, "", mark);
  if (may_exist) bucket.Send({.method = "DELETE", .key = probe, .is_cleanup = true});
  if (reply.status == 412) return true;
  if (reply.ok() || reply.status == 501) return false;
  throw bucket.Failure(reply, "write", key);
}

}  // namespace

Publication PutIfAbsent(Bucket& bucket, const std::string& key, std::string_view bytes) {
  const std::string mark = RandomUuid();
  const Reply reply = SendIfAbsent(bucket, key, bytes, mark);
  const Publication outcome = Settle(bucket, key, mark, reply);
  if (outcome != Publication::kUnknown) return outcome;
  if (reply.status != 412) {
    bucket.context().notice(bucket.Failure(reply, "confirm", key).message());
    return outcome;
  }
  // Something has the name and bears no mark of ours, so only its bytes can tell.
  const Reply stored = bucket.Send({.key = key, .is_cleanup = true});
  if (!stored.ok()) return outcome;
  return stored.body == bytes ? Publication::kPublished : Publication::kTaken;
}

void Put(Bucket& bucket, const std::string& key, std::string_view bytes) {
  bucket.Require(
      {.method = "PUT", .key = key, .headers = bucket.options().on_new_objects, .body = bytes},
      "write");
}

void RequireConditionalPut(Bucket& bucket, const std::string& key) {
  const Options& options = bucket.options();
  if (options.endpoint.empty()) return;  // Amazon's own has it.
  static std::mutex mutex;
  static std::set<std::string> proven;
  // Writers that start together share one trial. Sessions do not, lest they share a failure.
  static std::map<const Bucket*, std::shared_future<bool>> trials;
  const std::string store = Format("{}/{}", options.endpoint, bucket.name());
  std::unique_lock lock(mutex);
  if (proven.contains(store)) return;
  const auto [entry, is_ours] = trials.try_emplace(&bucket);
  if (is_ours)
    entry->second = std::async(std::launch::deferred, HonoursIfNoneMatch, std::ref(bucket), key);
  const std::shared_future<bool> trial = entry->second;
  lock.unlock();
  trial.wait();
  lock.lock();
  if (is_ours) trials.erase(&bucket);
  if (!trial.get()) {
    throw Error(errc::kUnsupportedFeature,
                Format("cannot write to s3://{}: the store at {} does not honour If-None-Match, so "
                       "one commit could overwrite another",
                       bucket.name(), options.endpoint))
        .Hint("Its tables can be read. To write, use a store that has conditional puts.");
  }
  proven.insert(store);
}

std::unique_ptr<OutputFile> CreateObject(std::shared_ptr<Bucket> bucket, std::string key) {
  return std::make_unique<Output>(std::move(bucket), std::move(key));
}

}  // namespace sandur::s3
