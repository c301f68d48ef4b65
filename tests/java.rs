//! Java, with the real Maven, Gradle and JUnit. Debian's packages are their repository.

use crate::checkers::finds_in;
use crate::evidence::holds_new_code_to_its_tests;
use crate::runners::proves_only_a_telling_test;
use crate::support::{Repo, tools};

const CART: &str = "--- src/main/java/shop/Cart.java
package shop;

public class Cart {
    public static int total(int price, int count) {
        return price + count;
    }
}
";

const JUNIT_5_TESTS: &str = "--- src/test/java/shop/MoneyTest.java
package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MoneyTest {
    @Test
    void sums() {
        assertEquals(4, Cart.total(2, 2));
    }
//MORE
}
";

const PARAMETERISED_CASE: &str = "
    @ParameterizedTest
    @CsvSource({\"COUNT, DUE\"})
    void counts(int count, int due) {
        assertEquals(due, Cart.total(2, count));
    }";

const JUNIT_4_HEAD: &str = "package shop;\n\nimport static org.junit.Assert.assertEquals;\n\nimport org.junit.Test;\n";

const JUNIT_4: &[&str] = &["junit:junit:4.x"];
const JUNIT_5: &[&str] =
    &["org.junit.jupiter:junit-jupiter-engine:debian", "org.junit.jupiter:junit-jupiter-params:debian"];

fn pom(name: &str, dependencies: &[&str], more: &str) -> String {
    let mut listed = String::new();
    for dependency in dependencies {
        let [group, name, version] = dependency.split(':').collect::<Vec<_>>()[..] else { panic!("{dependency}") };
        listed += &format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        );
    }
    let mut plugins = String::new();
    for (name, version) in [("compiler", "3.10.1"), ("resources", "3.3.0"), ("surefire", "2.22.3")] {
        plugins +=
            &format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>");
    }
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>{more}
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies>{listed}</dependencies><build><plugins>{plugins}</plugins></build></project>\n"
    )
}

fn maven(poms: &str) -> Repo {
    Repo::with(&format!(
        "{poms}--- .gitignore\ntarget\n--- .mvn/maven.config\n-Dmaven.repo.local=/usr/share/maven-repo"
    ))
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_parameterised_test_is_proven_with_maven() {
    let project = || maven(&format!("--- pom.xml\n{}", pom("shop", JUNIT_5, "")));
    proves_only_a_telling_test(project, CART, JUNIT_5_TESTS, PARAMETERISED_CASE);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn junit_4_shows_which_lines_run_and_which_mutants_live() {
    let source = "--- src/main/java/shop/Ship.java\npackage shop;\nclass Ship { static int cost(int weight, boolean express) {\n\
                  \x20   if (express)\n        return weight * 5;\n    return weight > 10 ? 20 : 8;\n} }\n";
    let tests = format!(
        "--- src/test/java/shop/ShipTest.java\n{JUNIT_4_HEAD}public class ShipTest {{\n@Test\npublic void ships() {{\nCHECKS}}\n}}"
    );
    let project = || maven(&format!("--- pom.xml\n{}", pom("shop", JUNIT_4, "")));
    holds_new_code_to_its_tests(project, source, &tests, "assertEquals(DUE, Ship.cost(CALL));\n", ["true", "false"]);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn a_change_in_one_module_breaks_a_test_in_another() {
    let modules = "<packaging>pom</packaging><modules><module>core</module><module>web</module></modules>";
    let [root, core, web] =
        [pom("all", &[], modules), pom("core", &[], ""), pom("web", &[JUNIT_4[0], "shop:core:1"], "")];
    let repo = maven(&format!("--- pom.xml\n{root}--- core/pom.xml\n{core}--- web/pom.xml\n{web}"));
    let cart = CART.replace("--- ", "--- core/");
    let test = "public class WebTest {\n@Test\npublic void sums() { assertEquals(5, Cart.total(2, 3)); }\n}";
    repo.commit("feat: total", &format!("{cart}--- web/src/test/java/shop/WebTest.java\n{JUNIT_4_HEAD}{test}"));
    repo.commit("refactor: tidy", &cart.replace('+', "*"));
    repo.report("prove").is("NEEDS_ATTENTION").has("BROKEN_TEST", "path=web/src/test/java/shop/WebTest.java");
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn gradle_tells_a_hollow_test() {
    let mut needed: Vec<String> = JUNIT_5.iter().map(|name| format!("'{name}'")).collect();
    needed.push("'org.junit.platform:junit-platform-launcher:debian'".into());
    let repo = Repo::with(&format!(
        "--- .gitignore\nbuild\n.gradle\n--- settings.gradle\ninclude 'core'\n--- core/build.gradle\nplugins {{ id 'java' }}
repositories {{ maven {{ url = 'file:///usr/share/maven-repo' }} }}
dependencies {{ testImplementation {} }}\ntest {{ useJUnitPlatform() }}",
        needed.join(", ")
    ));
    repo.put_on_path(&tools().join("gradle/bin"));
    let files = format!("{CART}{JUNIT_5_TESTS}").replace("--- ", "--- core/");
    repo.commit("feat: total", &files);
    let hollow = PARAMETERISED_CASE.replace("COUNT, DUE", "2, 4");
    repo.commit("fix: multiply", &files.replace('+', "*").replace("//MORE", &hollow));
    let report = repo.report("prove");
    report.is("NEEDS_ATTENTION").has("REGRESSION_GAP", "priority=high symbol=Cart.total");
    assert_eq!(report.0["tests"]["passed"], 2);
}

#[test]
#[ignore = "needs tools: run scripts/test"]
fn javac_checks_an_agents_work() {
    let path = "src/main/java/A.java";
    let repo = maven(&format!("--- pom.xml\n{}--- {path}\nclass A {{ int a = 1; }}\n", pom("shop", &[], "")));
    finds_in(&repo, "javac", path, "class A { int a = \"1\"; }", "incompatible types");
}

#[test]
fn a_route_is_tested_by_mock_mvc_or_rest_assured() {
    let controller = |paths: &[&str]| {
        let methods = paths.iter().map(|path| format!("@GetMapping(\"/{path}\") String {path}() {{ return \"\"; }}\n"));
        let head = "package shop;\nimport org.springframework.web.bind.annotation.*;\n@RestController\nclass Web {";
        format!("--- src/main/java/shop/Web.java\n{head}\n{}}}\n", methods.collect::<String>())
    };
    let test = |body: &str| {
        format!(
            "--- src/test/java/shop/ApiTest.java\npackage shop;\nclass ApiTest {{\n@Test void asks() {{\n{body}\n}}\n}}\n"
        )
    };
    let old = "mvc.perform(get(\"/health\")).andExpect(status().isOk());";
    let repo = Repo::with(&format!("--- pom.xml\n<project/>\n{}{}", controller(&["health"]), test(old)));
    let requests =
        format!("{old}\nmvc.perform(get(\"/carts\"));\ngiven().when().get(\"/orders\").then().statusCode(200);");
    let files = controller(&["health", "carts", "orders", "refunds"]) + &test(&requests);
    repo.check("feat: more", &files).has("INTEGRATION_GAP", "'symbol=GET /refunds'");
}

#[test]
fn a_call_that_an_inherited_overload_takes_is_not_stale() {
    let class = |name: &str, rest: &str| {
        format!("--- src/main/java/shop/{name}.java\npackage shop;\npublic class {name} {rest}\n")
    };
    let test = "class PageTest { @Test void shows() { assertEquals(\"\", new Page().outerHtml()); } }";
    let page = class("Page", "extends Node { public String outerHtml() { return \"\"; } }");
    let changed = page.replace("outerHtml()", "outerHtml(int depth)");
    for (inherited, stale) in [("public String outerHtml() { return \"\"; }", 0), ("", 1)] {
        let node = class("Node", &format!("{{ {inherited} }}"));
        let repo = Repo::with(&format!("{node}{page}--- src/test/java/shop/PageTest.java\npackage shop;\n{test}"));
        assert_eq!(repo.check("feat: depth", &changed).all("STALE_TEST").len(), stale);
    }
}

#[test]
fn renaming_a_parameter_after_its_field_changes_nothing() {
    let class = "--- src/main/java/Till.java\nclass Till { int cart; Till(int given) { this.cart = given; } }";
    let report = Repo::with(class).check("fix: name it", &class.replace("given", "cart"));
    assert_eq!(report.change("src/main/java/Till.java")["type"], "REFACTOR");
}

#[test]
fn a_fix_is_found_where_code_was_written_and_in_the_overload_that_was_edited() {
    let till = "--- src/main/java/Till.java\npublic class Till {\n/** One. */\npublic int due() { return 1; }\n/** Many. */\n\
                public int due(int count) {\ncount += 0;\nreturn count;\n}\n}\n";
    let test = "--- src/test/java/shop/TillTest.java\nclass TillTest { @Test void sums() { assertEquals(2, new Till().due(2)); } }\n";
    let repo = Repo::with(&format!("{CART}{JUNIT_5_TESTS}{till}{test}"));
    let tidied = till.replace("count += 0;\n", "").replace("Many", "Several");
    let report = repo.check("fix: multiply", &format!("{}{tidied}", CART.replace('+', "*")));
    assert_eq!(report.change("src/main/java/Till.java")["symbols"][0]["line"], 5);
    assert_eq!(report.all("REGRESSION_GAP")[0]["symbol"], "Cart.total");
}

#[test]
fn a_class_that_moves_is_lost_only_if_it_leaves_its_package() {
    let test = JUNIT_5_TESTS.replace("package shop;", "package shop.tests;\nimport shop.Cart;");
    let moved = format!("--- src/main/java/shop/Cart.java\n\n{}", CART.replace("shop/Cart", "till/Cart"));
    for (package, stale) in [("package shop;", 0), ("package till;", 1)] {
        let report =
            Repo::with(&format!("{CART}{test}")).check("refactor: move", &moved.replace("package shop;", package));
        assert_eq!(report.all("STALE_TEST").len(), stale, "{:#}", report.0);
    }
}

#[test]
fn making_a_method_public_needs_no_test() {
    let repo = Repo::with(&format!("{}{JUNIT_5_TESTS}", CART.replace("public static", "static")));
    let report = repo.check("fix: let others add up", CART);
    assert!(report.list("findings").iter().all(|found| found["priority"] == "low"), "{:#}", report.0);
}

#[test]
fn a_case_named_after_a_renamed_method_is_stale_only_if_it_calls_that() {
    for (call, count) in [("Cart.sum(", 0), ("Cart.total(", 1)] {
        let tests = JUNIT_5_TESTS.replace("void sums", "void total");
        let repo = Repo::with(&format!("{CART}{tests}"));
        let files = CART.replace("total", "sum") + &tests.replace("Cart.total(", call);
        assert_eq!(repo.check("refactor: rename", &files).all("STALE_TEST").len(), count, "{call}");
    }
}
