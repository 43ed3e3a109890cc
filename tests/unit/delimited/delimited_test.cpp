#include <random>

#include "catch.hpp"
#include "delimited/formulas.hpp"
#include "delimited/reader.hpp"
#include "delimited/writer.hpp"
#include "floodmark/cell_text.hpp"
#include "floodmark/source.hpp"
#include "floodmark/strings.hpp"

namespace floodmark::delimited {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

// By default it hands the text over in small pieces, so that every border between two is met.
Input input_of(const std::string& text, size_t piece_bytes = 7) {
  return {"a.csv", [=]() -> ReadBytes {
            return [text, piece_bytes, at = size_t{0}](char* buffer, size_t capacity) mutable {
              const size_t count = text.copy(buffer, std::min(capacity, piece_bytes), at);
              at += count;
              return count;
            };
          }};
}

Names lines_of(const Batch& batch) {
  Names lines;
  for (size_t row = 0; row < batch.rows; ++row) {
    Names cells;
    for (const Array& array : batch.columns) {
      cells.push_back(array.is_null(row) ? "<null>" : cell_text(array, row));
    }
    lines.push_back(join(cells, "|"));
  }
  return lines;
}

// The columns with their types, then the rows, then the problems.
Names read_input(const Input& input, const Dialect& dialect, const Schema& wanted) {
  Reader reader(input, dialect, {wanted});
  Names columns;
  for (const Column& column : reader.start(names_of(reader.columns()))) {
    columns.push_back(column.name + " " + column.type.to_text());
  }
  Names lines{join(columns, "|")};
  while (const auto chunk = reader.next()) {
    for (const std::string& line : lines_of(chunk->batch)) lines.push_back(line);
    for (const RowProblem& bad : chunk->problems) lines.push_back(bad.value + " " + bad.reason);
  }
  return lines;
}

// Only a large piece lets the scanner take whole lines at once.
Names read(const std::string& text, const Dialect& dialect = {}, const Schema& wanted = {}) {
  Names lines = read_input(input_of(text), dialect, wanted);
  CHECK(read_input(input_of(text, SIZE_MAX), dialect, wanted) == lines);
  return lines;
}

std::string type_of(const std::string& values) {
  return read("n;v\n1;" + join(split(values, '|'), "\n1;") + "\n").front().substr(10);
}

std::string latin1_as_utf16(std::string_view text) {
  std::string wide;
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

TEST_CASE("a file reads the same however it was saved") {
  const std::string latin1 = "id,name,price,day\n1,Zo\xEB,1234.50,2024-03-15\n2,,0.25,2024-01-02\n";
  const std::string text = GENERATE_COPY(
      "id,name,price,day\n1,Zoë,1234.50,2024-03-15\n2,,0.25,2024-01-02\n"s,
      "\uFEFFid,name,price,day\r\n1,Zoë,1234.50,2024-03-15\r\n2,,0.25,2024-01-02"s,
      "id,name,price,day\r1,Zoë,1234.50,2024-03-15\r2,,0.25,2024-01-02\r"s,
      "id;name;price;day\n1;Zoë;1.234,50;15.03.2024\n2;;0,25;02.01.2024\n"s,
      "id\tname\tprice\tday\n1\tZoë\t1,234.50\t3/15/2024\n2\t\t0.25\t1/2/2024\n"s,
      "id|name|price|day\n1|Zoë|1234.50|15-Mar-2024\n2||0.25|January 2, 2024\n"s,
      "sep=;\nid;name;price;day\n1;Zoë;1234.50;2024/03/15\n2;;0.25;2024/01/02\n"s,
      "Prices,,,\n,,,\nid,name,price,day\n1,Zoë,1234.50,15/03/2024\n,,,\n2,,0.25,02/01/2024\n\n"s,
      "id, name, price, day\n1, Zoë, 1234.50, 2024-03-15\n2, , 0.25, 2024-01-02\n"s,
      "id,name,price,day,,\n\"1\",\"Zoë\",\"1,234.50\",2024-03-15,,\n2,,0.25,2024-01-02,,\n"s,
      "\xFF\xFE" + latin1_as_utf16(latin1));
  CAPTURE(text);
  CHECK(read(text) == Names{"id int64|name text|price decimal(21,2)|day date",
                            "1|Zoë|1234.50|2024-03-15", "2|<null>|0.25|2024-01-02"});
}

TEST_CASE("inference takes only a type that keeps every value") {
  CHECK(type_of("1|-2") == "int64");
  CHECK(type_of("1|007") == "text");
  CHECK(type_of("+4930123|+4930124") == "text");
  CHECK(type_of("12E3|1") == "text");
  CHECK(type_of("192.168.100.200") == "text");
  CHECK(type_of("(1)|2-") == "text");
  CHECK(type_of("1.2.10") == "text");
  CHECK(type_of("18446744073709551615") == "decimal(20,0)");
  CHECK(type_of(std::string(50, '7')) == "text");
  CHECK(type_of("0.5|NaN") == "float64");
  CHECK(type_of("TRUE|false") == "boolean");
  CHECK(type_of("2024-01-02 10:00|2024-01-03") == "timestamp");
  CHECK(type_of("2024-01-02T10:00:00+02:00") == "timestamptz");
  CHECK(type_of("2024-01-02T10:00:00Z|2024-01-02T10:00:00") == "text");
  CHECK(type_of("2024-01-02T10:00:00.123456789") == "text");
  CHECK(type_of("2024-02-30") == "text");
}

TEST_CASE("a bookkeeper's negative amounts are negative") {
  CHECK(read("id;sum\n1;(1.017,50)\n2;3,25-\n") ==
        Names{"id int64|sum decimal(21,2)", "1|-1017.50", "2|-3.25"});
}

TEST_CASE("what can be read in two ways is refused with its line and value") {
  CHECK_THROWS_WITH(
      read("id,day\n1,01/02/2024\n"),
      ContainsSubstring("a.csv, line 2") && ContainsSubstring("the day or the month first"));
  CHECK_THROWS_WITH(read("id,day\n1,15/02/24\n"), ContainsSubstring("without a century"));
  CHECK_THROWS_WITH(read("id;sum\n1;1.234\n"),
                    ContainsSubstring("decimal mark or a thousands mark"));
  CHECK_THROWS_WITH(read("id;sum\n1;1.5\n2;2,5\n", {}, {{"sum", {TypeId::float64}}}),
                    ContainsSubstring("line 3") && ContainsSubstring("decimal comma"));
  CHECK_THROWS_WITH(read("a,b;c\nd,e;f\n"), ContainsSubstring("ambiguous separator"));
  CHECK_THROWS_WITH(read("1,Ann\n2,Bob\n"), ContainsSubstring("may be the header or a row"));
  CHECK_THROWS_WITH(read("id,n\n1,2\nTotal,2\n"), ContainsSubstring("row of totals"));
  CHECK_THROWS_WITH(read("id,name\n1,Zo\xEB\n"), ContainsSubstring("line 2 is not UTF-8"));
}

TEST_CASE("an option settles each ambiguity") {
  CHECK(read("day\n01/02/2024\n", {.date_order = DateOrder::month_first})[1] == "2024-01-02");
  CHECK(read("day\n15/02/99\n", {.first_year = 1950})[1] == "1999-02-15");
  CHECK(read("id;sum\n1;1.234\n", {.decimal_mark = ','})[1] == "1|1234");
  CHECK(read("1,Ann\n", {.header = false}) == Names{"column1 int64|column2 text", "1|Ann"});
  CHECK(read("id,n\n1,2\nTotal,2\n", {.skip_footer = 1}) == Names{"id int64|n int64", "1|2"});
  CHECK(read("a,b\n\"x\",\"\"\n", {.null_text = "\"\""})[1] == "x|<null>");
  CHECK(read("name\n\x80 5\n", {.encoding = "windows-1252"})[1] == "€ 5");
}

TEST_CASE("a broken file is refused with the place") {
  CHECK_THROWS_WITH(read(""), ContainsSubstring("a.csv is empty"));
  CHECK_THROWS_WITH(read("a,b\n1,\"x\n2,y\n"), ContainsSubstring("line 2 opens a quote"));
  CHECK_THROWS_WITH(read("a,b,c\n1,2,3\n4,5,6\n7,8"), ContainsSubstring("line 4 has 2 fields"));
  CHECK_THROWS_WITH(read("a,b\n1,2\n1,2\n3,4,5\n"), ContainsSubstring("line 4 has 3 fields"));
  CHECK_THROWS_WITH(read("a;n\nx;1,5\n\"y, z"), ContainsSubstring("line 3 opens a quote"));
  CHECK_THROWS_WITH(read("a;b;n\nx;y;1,5\nx;y;1,5\nx;y;1,5\nx;2,5\nx;3,5\n"),
                    ContainsSubstring("line 5 has 2 fields"));
  CHECK_THROWS_WITH(read("a,a\n1,2\n"), ContainsSubstring("names two columns"));
  CHECK_THROWS_WITH(read("PK\x03\x04rest"), ContainsSubstring("Excel workbook"));
  CHECK_THROWS_WITH(read("a" + std::string(kMostFields, ',')),
                    ContainsSubstring("more than 20000 fields"));
}

TEST_CASE("a value that a declared type would alter is a problem of its row") {
  CHECK(read("n\n7\n007\n", {}, {{"n", {TypeId::int32}}}) ==
        Names{"n int32", "7", "<null>", "007 on line 3 does not fit int32 exactly"});
}

// The message and the hint.
std::string refusal(const std::string& text, const Dialect& dialect = {},
                    const Expectations& expected = {}) {
  try {
    const Reader reader(input_of(text), dialect, expected);
  } catch (const Error& error) {
    return error.what() + " "s + error.hint();
  }
  return "none";
}

TEST_CASE("a last row of totals is known by what it holds") {
  const std::string totals =
      GENERATE("day,payee,sum\n2024-01-02,a,10.50\n2024-01-03,b,4.25\nAlle Buchungen,,14.75\n",
               "payee,sum\na,10.50\nb,4.25\nc,-1.00\n合計,13.75\n",
               "payee,sum\na,10\nb,20\nTransactions Total,30\n",
               "id;payee;sum\n1;a;1.010,50\n2;b;4,25\n;;1.014,75\n",
               "id,payee,sum\n1,a,10.504\n2,b,4.254\nTotal,,14.76\n",
               "id,payee,sum\n1,a,10\n2,b,4\n2 rows,,\n");
  CAPTURE(totals);
  CHECK_THAT(refusal(totals), ContainsSubstring("\noptions.skip_footer = 1"));
  CHECK(refusal(totals, {.skip_footer = 0}) == "none");
}

TEST_CASE("a last row that only resembles totals is data") {
  const std::string data =
      GENERATE("firm,share\nShell,12\nBP,9\nTotal,11\n", "id,name\n1,a\n2,b\n3,\n",
               "name,n\na,10\nb,20\nc,30\n", "id,n\n1,5\n2,6\n3,n/a\n",
               "id,name,n\n1,a,5\n2,b,7\n3,c,1\n4,d,13\n");
  CAPTURE(data);
  CHECK(refusal(data) == "none");
}

TEST_CASE("totals are found above notes, rounded, and with a currency's sign") {
  const auto [text, rows] = GENERATE(table<std::string, std::string>(
      {{"id,name,n\n1,a,10\n2,b,20\n3,c,35\nTotal,,65\nAverage,,21.67\n", "2"},
       {"name,n\na,10\nb,20\nc,35\nTotal,65\n,\nSource: a survey,\n", "2"},
       {"name,n\na,10\nb,20\nc,35\nTotal,65\nPrinted on Monday\nPage 1\n", "3"},
       {"item,n\na,10.11\nb,20.40\nc,35.02\nNet,65.53\nTax,13.11\nGross,78.64\n", "3"},
       {"item,n\na,10.33\nb,20.33\nc,35.33\nSumme,66.00\n", "1"},
       {"item,n\na,$10.00\nb,-$2.50\nc,\"$1,000.00\"\nAll,\"$1,007.50\"\n", "1"},
       {"id,n\n1,10\n2,25\n\nsku,colour\nx,red\ny,blue\n", "3"},
       {"r,city,n\nN,a,10\nN,b,25\nN Total,,35\nS,c,5\nS,d,6\nS,e,1\nS Total,,12\n", "0"}}));
  CAPTURE(text);
  CHECK_THAT(refusal(text), ContainsSubstring("\noptions.skip_footer = " + rows));
  CHECK(refusal(text, {.skip_footer = std::stoi(rows)}) == "none");
}

TEST_CASE("an inner row that only resembles totals is data") {
  const std::string data = GENERATE("name,note,n\na,x,1\nb,y,1\nc,z,2\nd,,4\ne,w,1\n",
                                    "sex,n\nF,10\nM,12\nTotal,22\nF,3\nM,4\nTotal,7\nF,9\n",
                                    "name,n\na,1\nb,2\n\nc,5\n");
  CAPTURE(data);
  CHECK(refusal(data) == "none");
}

TEST_CASE("a row of units is refused with the option that leaves it out") {
  const std::string units = GENERATE(",,$\n", "no.,,kg\n", "--,----,-\n", ",,[°C]\n,,mean\n");
  const std::string rows = "1,a,1.5\n2,b,2.5\n";
  const std::string text = "id,name,n\n" + units + rows;
  CAPTURE(text);
  CHECK_THAT(refusal(text, {.skip_units = std::nullopt}),
             ContainsSubstring("line 2 may be a row of units") &&
                 ContainsSubstring("\noptions.skip_units = true"));
  CHECK(read(text, {.skip_units = true}) == read("id,name,n\n" + rows));
  CHECK(read(text, {.skip_units = false}).size() > 3);
}

TEST_CASE("a first row of data is not taken for units") {
  CHECK(refusal("name,n\na,n/a\nb,5\nc,7\n", {.skip_units = std::nullopt}) == "none");
  CHECK(refusal("id,a,b\n1,n/a,n/a\n2,5,6\n3,7,8\n", {.skip_units = std::nullopt}) == "none");
  CHECK(read("name,day\na,03/15/2026\n", {.skip_units = true}).at(1) == "a|2026-03-15");
}

TEST_CASE("a row with a date in any spelling is not taken for the header") {
  CHECK_THAT(refusal("Ann,03/15/2026\nBob,03/16/2026\n"), ContainsSubstring("options.header"));
  CHECK_THAT(refusal("Ann,15/03/26\nBob,16/03/26\n"), ContainsSubstring("options.header"));
}

TEST_CASE("marks of the file are in no value") {
  CHECK(read("1,a\n\uFEFF2,b\n\uFEFF\"3\",c\n", {.header = false}) ==
        Names{"column1 int64|column2 text", "1|a", "2|b", "3|c"});
  CHECK(read("\uFEFF\uFEFFid\n1\n\x1A") == Names{"id int64", "1"});
}

TEST_CASE("the last letter of a file arrives, though an accent could have followed") {
  CHECK(read("id,city\n1,Hanoi", {.encoding = "windows-1258"}).at(1) == "1|Hanoi");
}

TEST_CASE("an amount that was rounded to minus zero is zero") {
  CHECK(read("id,n\n1,-0.00\n-0,2.50\n") == Names{"id int64|n decimal(21,2)", "1|0.00", "0|2.50"});
  CHECK(read("n\n-0\n", Writer({}).reading_dialect()) == Names{"n float64", "-0"});
}

TEST_CASE("a repeated header is left out where it cannot be a row") {
  CHECK(read("id,n\n1,a\nid,n\n2,b\n\uFEFF\"id\",\"n\"\n3,c\n") ==
        Names{"id int64|n text", "1|a", "2|b", "3|c"});
  const std::string words = "en,de\nyes,ja\nen,de\n";
  CHECK_THAT(refusal(words), ContainsSubstring("line 3 repeats the header"));
  CHECK(read(words, {.skip_repeated_headers = true}).size() == 2);
  CHECK(read(words, {.skip_repeated_headers = false}).size() == 3);
}

TEST_CASE("the message names the encoding, the separator or the format") {
  CHECK_THAT(refusal("\"id\";\"Stra\xDF\"\n\"1\";\"x\"\n"),
             ContainsSubstring("options.encoding = \"windows-1252\""));
  CHECK_THAT(refusal(latin1_as_utf16("id,n\n1,2\n")),
             ContainsSubstring("options.encoding = \"UTF-16LE\""));
  CHECK(read(latin1_as_utf16("id,n\n1,2\n"), {.encoding = "UTF-16LE"})[1] == "1|2");
  CHECK_THAT(refusal("id;n\n1;2,5\n", {.separator = ','}), ContainsSubstring("separator \";\""));
  CHECK_THAT(refusal("\"id\";\"n\"\n", {.separator = ','}), ContainsSubstring("may be \";\""));
  CHECK_THAT(refusal("{\"id\": 1, \"n\": 2}\n"), ContainsSubstring("is JSON"));
  CHECK_THAT(refusal("[\n {\"id\": 1}\n]\n"), ContainsSubstring("is JSON"));
  CHECK_THAT(refusal("<!DOCTYPE html>\n<p>Sorry</p>\n"), ContainsSubstring("is HTML"));
}

TEST_CASE("a file's last value is not taken for a whole one if it looks cut") {
  const std::string start = GENERATE("2024-01-02\n2,2024-0", "15.03.2024\n2,15.03.20", "1.5\n2,-",
                                     "1.5\n2,7.", "true\n2,fal");
  CAPTURE(start);
  CHECK_THAT(refusal("id,v\n1," + start), ContainsSubstring("line 3 seems half-written"));
  CHECK_THAT(refusal("id,v\n1,M\xC3"), ContainsSubstring("may be half-written"));
  CHECK(read("id,v\n1,10115\n2,007")[2] == "2|007");
  CHECK(read("id,v\n1,5\n2,n/a")[2] == "2|n/a");
  CHECK_THAT(refusal("v,id\na,29\nb,3", {}, {.key = {"id"}}), ContainsSubstring("half-written"));
}

// A space before a value takes it past the shortcuts for usual spellings.
TEST_CASE("a number or a date is read in the same way with and without the shortcut") {
  std::mt19937 random(GENERATE(1U, 2U));
  const auto digits = [&](size_t most) {
    std::string text;
    for (size_t left = 1 + random() % most; left > 0; --left) text += "0019"[random() % 4];
    return text;
  };
  Names values{"2024-02-29",          "2024-02-29 00:00:00",         "2024-02-29T23:59:59.5Z",
               "1969-12-31 23:00+02", "2024-01-01 00:00:00.0000001", "0044-03-15 BC"};
  while (values.size() < 150) {
    values.push_back((random() % 3 == 0 ? "-" : "") + digits(random() % 2 == 0 ? 3 : 17) +
                     (random() % 2 == 0 ? "." + digits(4) : ""));
  }
  const Type type =
      GENERATE(Type{TypeId::int16}, Type{TypeId::int64}, Type{TypeId::float64},
               Type{TypeId::decimal, 5, 2}, Type{TypeId::date}, Type{TypeId::instant});
  const Dialect dialect{.separator = ';', .header = true, .skip_footer = 0, .decimal_mark = '.'};
  const auto row_of = [&](const std::string& value) {
    return read_input(input_of("n;v\n1;" + value + "\n"), dialect, {{"v", type}}).at(1);
  };
  for (const std::string& value : values) {
    CAPTURE(value, type.to_text());
    CHECK(row_of(value) == row_of(" " + value));
  }
}

TEST_CASE("an inferred type takes only what inference would have given it") {
  const auto second_line = [](TypeId id, const std::string& value) {
    Column column{"v", {id}};
    column.native_type = kInferredType;
    return read("v\n" + value + "\n", {}, {column})[1];
  };
  CHECK(second_line(TypeId::int64, "+4930123") == "<null>");
  CHECK(second_line(TypeId::int64, "12E3") == "<null>");
  CHECK(second_line(TypeId::int64, "18446744073709551615") == "18446744073709551615");
  CHECK(second_line(TypeId::boolean, "1") == "<null>");
  CHECK(second_line(TypeId::float64, "12345678901234567891") == "<null>");
  CHECK(second_line(TypeId::float64, "NaN") == "NaN");
}

TEST_CASE("formulas are guarded, and signed numbers and telephone numbers are not") {
  for (const char* text : {"=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1", "-2-3", "+1/0",
                           "+49 30 1234|cmd", "'-5"}) {
    CAPTURE(text);
    CHECK(needs_guard(text, Guard::thorough));
  }
  for (const char* text :
       {"-5", "+1.5e3", "-1.234,50", "-5%", "-838:59:59", "+49 (30) 1234-56", "a=b", "'a", ""}) {
    CAPTURE(text);
    CHECK_FALSE(needs_guard(text, Guard::thorough));
  }
  CHECK(needs_guard("\0=1"s, Guard::thorough));
  CHECK(needs_guard("+nan(e)", Guard::thorough));
  std::string header;
  Writer({.guard = Guard::thorough}).append_start(header, {"x;=1", "x\t@a", "x;y"});
  CHECK(header == "\"x;=1\",\"x\t@a\",x;y\n");
  CHECK(without_guard("' =1", Guard::first_character) == "' =1");
  CHECK(without_guard("'-5", Guard::first_character) == "-5");
}

TEST_CASE("any text that is written reads back unchanged") {
  const Names pieces{"",    ",", ";", "\"", "\n", "\r", "\t", " ",  "NULL",   "\\N",
                     "007", "=", "-", "＝", "'",  "\\", "é",  "😀", "\uFEFF", "\0"s};
  const uint32_t seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const Schema columns = seed % 3 == 0 ? Schema{{"a"}} : Schema{{"a"}, {" =b,\"c"}};
  BatchBuilder builder(columns);
  for (int row = 0; row < 30; ++row) {
    for (size_t column = 0; column < columns.size(); ++column) {
      std::string text;
      for (auto n = random() % 4; n > 0; --n) text += pieces[random() % pieces.size()];
      random() % 6 == 0 ? builder.column(column).append_null()
                        : builder.column(column).append_bytes(text);
    }
    builder.end_row(0);
  }
  const Batch batch = builder.finish();
  const Writer writer({.separator = seed % 2 == 0 ? ',' : '\t',
                       .null_text = seed % 5 == 0 ? "NULL" : "",
                       .guard = static_cast<Guard>(seed / 3 % 3),
                       .crlf = seed % 7 == 0});
  std::string file;
  writer.append_start(file, names_of(columns));
  writer.append_rows(file, batch);

  Names lines = read(file, writer.reading_dialect(), columns);
  CHECK(lines.front() == join(names_of(columns), " text|") + " text");
  lines.erase(lines.begin());
  CHECK(lines == lines_of(batch));
}

TEST_CASE("a file that is scanned ahead keeps its rows and faults in order") {
  const int rows = GENERATE(4095, 4096, 4097, 20'000);
  std::string text = "id,note\n";
  for (int row = 0; row < rows; ++row) {
    text += std::to_string(row) + "," + std::string(row % 1000 == 0 ? 2000 : 1, 'x') + "\n";
  }
  const auto survey = [&](const std::string& end) {
    return Reader(input_of(text + end, SIZE_MAX), {}, {}).rows();
  };
  const std::string next_line = "line " + std::to_string(rows + 2);
  CHECK(survey("") == rows);
  CHECK_THROWS_WITH(survey("1,\"open"), ContainsSubstring(next_line + " opens a quote"));
  CHECK_THROWS_WITH(survey("1,a,b\n2,a\n3,a\n4,a\n5,a\n6,\"open"),
                    ContainsSubstring(next_line + " has 3 fields"));
}

}  // namespace
}  // namespace floodmark::delimited
