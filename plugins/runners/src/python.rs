//! pytest.

use tidegate_analysis::paths;
use tidegate_sdk::Result;

use crate::{Ground, REPORT, Results, Runner, Suite, junit, nearest};

pub fn suite(test: &str) -> Option<Suite> {
    let dir = nearest(test, &["pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini"]).unwrap_or_default();
    let usual: &[&str] = match () {
        () if nearest(test, &["uv.lock"]).is_some() => &["uv", "run", "--frozen", "pytest"],
        () if nearest(test, &["poetry.lock"]).is_some() => &["poetry", "run", "pytest"],
        () => &["python3", "-m", "pytest"],
    };
    Some(Suite::launched(Runner::Pytest, dir, usual, "pytest"))
}

pub fn run(suite: &Suite, files: &[String], report: &str, ground: &Ground, results: &mut Results) -> Result<()> {
    let flags = [
        &format!("--junitxml={report}"),
        "-o",
        "junit_family=xunit1",
        "-p",
        "no:cacheprovider",
        "--continue-on-collection-errors",
        "--rootdir=.",
    ];
    let env = [
        // An editable install would otherwise import the user's checkout, not these files.
        ("PYTHONPATH", "src:."),
        // Bytecode is checked by size and second, which a mutant can share with its original.
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
    ];
    let finished = suite.start(
        flags.map(String::from).into_iter().chain(files.iter().map(|file| suite.argument(file))),
        &env,
        ground,
    )?;
    junit::read(finished.scratch_file(REPORT).unwrap_or_default(), results, |case| {
        let module = |file: &String| paths::relative(&suite.dir, file).trim_end_matches(".py").replace('/', ".");
        // A module that cannot be imported is reported as a case of that name, with no class.
        let dotted = if case.class.is_empty() { case.name } else { case.class };
        let inner =
            |file: &String| dotted.strip_prefix(&module(file)).filter(|rest| rest.is_empty() || rest.starts_with('.'));
        let (file, classes) = files.iter().find_map(|file| Some((file, inner(file)?)))?;
        let name = classes.split('.').skip(1).chain([case.name]).filter(|_| !case.class.is_empty());
        Some((file.clone(), name.collect::<Vec<_>>().join(" > ")))
    });
    results.close(files, &finished);
    Ok(())
}
