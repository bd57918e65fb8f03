//! The statements that are not queries.

use crate::lab::{Lab, joinlab};

#[test]
fn a_property_of_trinos_that_does_nothing_here_is_accepted_with_a_notice() {
    let mut lab = Lab::new();
    let mut notices = |sql: &str| lab.run(sql).notices().collect::<String>();
    for (name, value) in [
        ("force_spilling_join", "true"),
        ("query_max_run_time", "'1.5h'"),
        ("retry_policy", "'task'"),
        ("max_drivers_per_task", "3"),
    ] {
        let notice = format!("Trino's session property '{name}' has no effect in joinlab.");
        assert_eq!(notices(&format!("SET SESSION {name} = {value}")), notice);
        assert_eq!(notices(&format!("COMPARE ({name} IN ({value})) SELECT 1")), notice);
        assert_eq!(notices(&format!("RESET SESSION {name}")), "");
    }
    assert_eq!(notices("SET SESSION task_concurrency = 8"), "");

    let ran = joinlab(&["--session", "force_spilling_join=true"], "");
    assert!(
        ran.status == 0 && ran.stderr.contains("'force_spilling_join' has no effect"),
        "{ran:?}"
    );
    assert_eq!(joinlab(&["--session", "query_priority=high"], "").status, 1);
}

#[test]
fn the_page_on_properties_is_in_step_with_the_declarations() {
    let row = |cells: &Vec<String>| {
        let [name, _, default, ty, description] = cells.as_slice() else { panic!("{cells:?}") };
        format!("| `{name}` | {ty} | {default} | {description} |")
    };
    let listed = Lab::new().cells("SHOW SESSION");
    let acting = listed.iter().filter(|cells| cells[4] != "No effect in joinlab");
    let declared: Vec<_> = acting.map(row).collect();
    let page = include_str!("../../docs/properties.md");
    let documented: Vec<_> = page.lines().filter(|line| line.starts_with("| `")).collect();
    assert_eq!(documented, declared);
}
