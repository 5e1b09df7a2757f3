fn main() -> std::process::ExitCode {
    hlslsmith::main()
}
