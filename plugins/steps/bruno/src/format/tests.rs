use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{bru, yaml};
use crate::request::{Content, Pair, Request, StatusCheck};

const UPLOAD: &str = "meta {\n  name: Upload\n  seq: 2\n  tags: [\n    dry-run\n  ]\n}\n\n\
    body:multipart-form {\n  data: '''\n    {\n      \"url\": 1\n    }\n  ''' @contentType(application/json)\n}\n\n\
    post {\n  @description('x: y')\n  ~url: off\n  url: {{host}}/files\n}\n\nexample {\n  request: {\n    url: /other\n  }\n}\n";

#[test]
fn multi_line_values_and_unknown_blocks_do_not_hide_a_request() {
    let request = bru::parse("a.bru", UPLOAD).unwrap().unwrap();
    assert_eq!((request.method.as_str(), request.url.as_str(), request.seq), ("POST", "{{host}}/files", 2));
    assert!(request.is_safe_to_send());
}

#[test]
fn an_update_changes_only_what_differs() {
    let request = bru::parse("a.bru", UPLOAD).unwrap().unwrap();
    assert_eq!(bru::update(UPLOAD, &request).unwrap(), UPLOAD);
    let moved = Request {
        method: "PUT".into(),
        url: "{{host}}/files/:id".into(),
        path_values: vec![Pair { name: "id".into(), value: "1".into() }],
        ..request
    };
    let updated = bru::update(UPLOAD, &moved).unwrap();
    assert_eq!(bru::parse("a.bru", &updated), Ok(Some(moved)));
}

#[test]
fn deep_nesting_is_refused() {
    assert!(yaml::parse("a.yml", &"- ".repeat(100_000)).unwrap_err().contains("nested"));
}

#[test]
fn no_cut_of_a_file_panics() {
    let readable = (0..UPLOAD.len()).filter(|end| bru::parse("a.bru", &UPLOAD[..*end]).is_ok()).count();
    assert!(readable > 0 && readable < UPLOAD.len() / 2);
}

proptest! {
    #[test]
    fn no_text_panics(text in "((meta|get|post|params:path|vars) [{\\[]\n|[}\\]]\n|  (url|seq|tags|id): |'''|[~@:\\[\n ]|\\PC){0,50}") {
        bru::variables(&text);
        let _ = yaml::parse("a.yml", &text);
        if let Ok(Some(request)) = bru::parse("a.bru", &text) {
            prop_assert!(!request.method.contains(char::is_lowercase));
            bru::update(&text, &request);
        }
    }

    #[test]
    fn what_is_written_or_updated_reads_back_in_both_formats(first in request(), second in request()) {
        let content = Content { query: Vec::new(), json_body: None, status: StatusCheck { operator: "eq", value: 200 } };
        let moved = Request { name: first.name.clone(), seq: first.seq, ..second };

        let written = bru::write(&first, &content);
        prop_assert_eq!(bru::parse("", &written), Ok(Some(first.clone())));
        let updated = bru::update(&written, &moved).unwrap();
        prop_assert_eq!(bru::parse("", &updated), Ok(Some(moved.clone())));

        let written = yaml::write(&first, &content);
        prop_assert_eq!(yaml::parse("", &written), Ok(Some(first)));
        let updated = yaml::parse("", &yaml::update(&written, &moved).unwrap()).unwrap().unwrap();
        prop_assert_eq!(&updated.method, &moved.method);
        prop_assert_eq!(&updated.url, &moved.url);
        // In YAML, a renamed parameter keeps the value that it had.
        prop_assert_eq!(parameter_names(&updated), parameter_names(&moved));
    }
}

fn parameter_names(request: &Request) -> BTreeSet<&str> {
    request.path_values.iter().map(|pair| pair.name.as_str()).collect()
}

prop_compose! {
    fn request()(
        name in "[A-Z][a-zé:#' ]{0,12}[a-z]",
        seq in 1..99_u32,
        method in "GET|POST|PUT|DELETE",
        url in "\\{\\{host\\}\\}(/:?[a-z]{1,6}){1,3}",
        values in prop::collection::btree_map("[a-z]{1,5}", "[a-z0-9]{1,4}", 0..3),
    ) -> Request {
        let path_values = values.into_iter().map(|(name, value)| Pair { name, value }).collect();
        Request { name, seq, method, url, path_values, ..Request::default() }
    }
}
