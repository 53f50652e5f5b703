fn main() -> std::process::ExitCode {
    clockscope::cli::main()
}
