pub fn run(_: Vec<std::path::PathBuf>, _: crate::read::Options, _: fn(&str)) -> crate::diagnostic::Result<()> {
    Ok(())
}
