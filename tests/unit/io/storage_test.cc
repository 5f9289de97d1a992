#include "io/storage.h"

#include <thread>

#include "io/location.h"
#include "support/testing.h"

namespace sandur {
namespace {

using ::testing::ElementsAre;

TEST(Storage, ExactlyOneRivalPublishes) {
  const test::TempFolder folder;
  const auto storage = LocalStorage();
  std::atomic<int> winners = 0;
  {
    std::vector<std::jthread> rivals(8);
    for (std::jthread& rival : rivals) {
      rival = std::jthread([&] {
        winners +=
            storage->Publish(folder / "log/1.json", "whole") == Publication::kPublished ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(storage->ReadAll("file://" + folder / "log/1.json"), "whole");
  EXPECT_THAT(storage->ListNames(folder / "log"), ElementsAre("1.json"));
}

TEST(Storage, CopiesRangesAndDropsUnclosedFiles) {
  const test::TempFolder folder;
  const auto storage = LocalStorage();
  storage->WriteAll(folder / "source", "0123456789");
  const auto source = storage->Open(folder / "source");
  const auto copy = storage->Create(folder / "copy");
  copy->Write("<");
  copy->CopyFrom(*source, 2, 3);
  copy->Write(">");
  EXPECT_EQ(copy->position(), 5);
  copy->Close();
  EXPECT_EQ(storage->ReadAll(folder / "copy"), "<234>");

  EXPECT_ERROR(storage->Create(folder / "short")->CopyFrom(*source, 8, 5), errc::kCorruptFile,
               "truncated");
  EXPECT_ERROR(storage->Create(folder / "copy"), errc::kIoError, "exists");
  EXPECT_THAT(storage->ListNames(folder.path()), ElementsAre("copy", "source"));
}

TEST(Storage, ReplaceDropsHadoopsChecksum) {
  const test::TempFolder folder;
  const auto storage = LocalStorage();
  storage->WriteAll(folder / "hint", "1");
  storage->WriteAll(folder / ".hint.crc", "stale");
  storage->Replace(folder / "hint", "2");
  EXPECT_EQ(storage->ReadAll(folder / "hint"), "2");
  EXPECT_THAT(storage->ListNames(folder.path()), ElementsAre("hint"));
}

TEST(Storage, Refusals) {
  const test::TempFolder folder;
  EXPECT_ERROR(LocalStorage()->Open(folder / "none"), errc::kPathNotFound, folder / "none");
  EXPECT_ERROR(LocalStorage()->Open("s3://bucket/key"), errc::kUnsupportedFeature, "`s3`");
  EXPECT_ERROR(LocalStorage(true)->WriteAll(folder / "file", ""), errc::kReadOnly, "read-only");
}

TEST(Location, NamesStayInOneSegment) {
  EXPECT_EQ(NameAsSegment(".."), "%2E.");
  EXPECT_EQ(NameAsSegment("a/b c"), "a%2Fb%20c");
  EXPECT_LT(NameAsSegment(std::string(300, '/')).size(), 255);
  EXPECT_EQ(PercentDecode("a%253Ab+%zz%4"), "a%3Ab+%zz%4");
  EXPECT_EQ(AbsoluteLocation("file:///a/./b/../c/"), "/a/c");
  EXPECT_EQ(RelativeTo("/a/bc/d", "/a/b"), std::nullopt);
  EXPECT_EQ(RelativeTo("/a/b/c/d", "/a/b/"), "c/d");
}

}  // namespace
}  // namespace sandur
