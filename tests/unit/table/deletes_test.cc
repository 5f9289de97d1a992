#include "table/deletes.h"

#include "support/testing.h"
#include "table/position_deletes.h"

namespace sandur {
namespace {

TEST(PositionDeletes, NameTheirFileHoweverItsStoreIsSpelled) {
  const test::TempFolder folder;
  const Context context = Context::Local();
  // Any Parquet file of 20,000 rows serves as the data file.
  Positions all;
  all.addRange(0, 20'000);
  WritePositionDeletes(context, folder / "data", {}, "", all);
  const datafile::ParquetReader data(context, folder / "data");
  WritePositionDeletes(context, folder / "deletes", {}, "hdfs://server:8020/t/a",
                       Positions::bitmapOfList({1, 19'999}));

  const auto hidden_in = [&](std::string recorded_path) {
    const DataFile file{.recorded_path = std::move(recorded_path),
                        .deletes = {{.path = folder / "deletes"}}};
    return HiddenRows(file, std::make_shared<DeleteFiles>(context, FileConventions{})).In(data, 0);
  };
  EXPECT_THAT(hidden_in("hdfs://server:8020/t/a"), testing::ElementsAre(1, 19'999));
  EXPECT_THAT(hidden_in("/t/a"), testing::ElementsAre(1, 19'999));
  EXPECT_THAT(hidden_in("/u/t/a"), testing::IsEmpty());
}

}  // namespace
}  // namespace sandur
