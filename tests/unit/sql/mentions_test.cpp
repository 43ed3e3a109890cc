#include "sql/mentions.hpp"

#include "catch.hpp"
#include "mutator.hpp"

namespace floodmark::sql {
namespace {

// A name of a WITH clause is in parentheses, and one that cannot be held is a question mark.
std::string tables_of(std::string_view sql, const Lexicon& lexicon = {}) {
  Names names;
  for (const Mention& mention : mentioned_tables(sql, lexicon)) {
    const std::string name = mention.name.name.empty() ? "?" : mention.name.text();
    names.push_back(mention.may_be_local ? "(" + name + ")" : name);
  }
  return join(names, " ");
}

}  // namespace

TEST_CASE("tables are found in joins, lists, unions and subqueries") {
  CHECK(tables_of("select a, b FROM s.t x LEFT JOIN u ON x.a = f(u.a, 1), v ORDER BY a, b") ==
        "s.t u v");
  CHECK(tables_of("SELECT * FROM ((a JOIN b USING (i, j)) CROSS JOIN ONLY c)") == "a b c");
  CHECK(tables_of("SELECT i, j FROM a UNION SELECT i, j FROM b GROUP BY i, j") == "a b");
  CHECK(tables_of("SELECT (SELECT 1 FROM a), 2 FROM (SELECT i, j FROM b) x, c WHERE i IN (TABLE "
                  "d)") == "a b c d");
  CHECK(tables_of("CREATE VIEW v (i, j) AS SELECT * FROM a WITH (NOLOCK), LATERAL f(i, j)") ==
        "a f");
}

TEST_CASE("nothing else is taken for a table") {
  CHECK(tables_of("SELECT extract(day FROM at), i IS DISTINCT FROM j, 'FROM x' FROM a") == "a");
  CHECK(tables_of("SELECT 1 /* FROM x */ -- FROM y\nFROM /* z */ a") == "a");
  CHECK(tables_of("SELECT $q$ FROM x $q$ FROM (VALUES (1), (2)) v").empty());
  CHECK(tables_of("SELECT '\\' FROM x' # FROM y\nFROM a",
                  {.backslash_escapes = true, .hash_comments = true}) == "a");
}

TEST_CASE("no word or sign hides a table") {
  CHECK(tables_of("SELECT mode() WITHIN GROUP (ORDER BY i), j AS limit, 1. FROM a") == "a");
  CHECK(tables_of("SELECT * FROM a USE INDEX FOR ORDER BY (PRIMARY) JOIN b, 'c'") == "a b c");
  CHECK(tables_of("SELECT /* a /* b */ don't */ 1 FROM a", {.nested_comments = true}) == "a");
  CHECK(tables_of("SELECT /* a /* b */ 1 FROM a") == "a");
  CHECK(tables_of("SELECT 1--1 FROM a -- , b", {.hash_comments = true}) == "a");
}

TEST_CASE("a name is read in one piece") {
  CHECK(tables_of(R"(SELECT*FROM"a ""b"."select"x)") == R"("a ""b".select)");
  CHECK(tables_of("SELECT * FROM `s` . `t.u`, a$b") == R"(s."t.u" a$b)");
  CHECK(tables_of("SELECT * FROM [s].[from]", {.bracketed_names = true}) == "s.from");
  CHECK(tables_of("SELECT * FROM db.s.t") == "?");
}

TEST_CASE("a name that WITH defines may still be a table's") {
  CHECK(tables_of("WITH A AS (SELECT * FROM a), b AS MATERIALIZED (SELECT * FROM s.b)"
                  " SELECT * FROM a, b, c") == "(a) s.b (a) (b) c");
}

TEST_CASE("only the tables of the outermost query have an alias") {
  Names aliases;
  for (const Mention& mention :
       mentioned_tables("SELECT * FROM (s.a JOIN b AS `x y`), c z, (SELECT * FROM (d JOIN e)) d, f"
                        " WHERE i IN (SELECT i FROM g)",
                        {})) {
    aliases.push_back(mention.outer_alias);
  }
  CHECK(aliases == Names{"a", "x y", "z", "", "", "f", ""});
}

TEST_CASE("any text mentions only names that can be written again") {
  testing::Mutator mutator({"WITH a AS (SELECT * FROM s.t) SELECT 'x' FROM (a JOIN \"b c\"), [d]"},
                           {"(", ")", "\"", "`", "[", "'", "\\", ".", "$", "/*", "--", " FROM "});
  size_t found = 0;
  for (uint64_t round = 0; round < testing::Mutator::rounds(); ++round) {
    const std::string text = mutator.next();
    CAPTURE(text);
    const bool odd = round % 2 == 1;
    for (const Mention& mention : mentioned_tables(text, {odd, odd, !odd, !odd})) {
      if (mention.name.name.empty()) continue;
      REQUIRE(TableName::parse(mention.name.text()).name == mention.name.name);
      ++found;
    }
  }
  CHECK(found > 0);
}

}  // namespace floodmark::sql
