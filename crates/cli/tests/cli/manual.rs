use crate::Home;

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let home = Home::default();
    for arguments in [&["completions", "bash"][..], &["completions", "Fish"], &["man"]] {
        let run = home.run(arguments);
        assert!(
            run.code == 0 && ["convert", "scope", "opencode"].iter().all(|word| run.stdout.contains(word)),
            "{run}"
        );
    }
}
