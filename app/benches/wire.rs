//! Grants a second over loopback, with this program as each client.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::measure::{Bench, medians};

pub const CLIENT: &str = "be-a-client";
const STEPS: u64 = 20_000;

pub fn client(address: &str, name: &str) -> Result<()> {
    let mut socket = BufReader::new(TcpStream::connect(address)?);
    socket.get_ref().set_nodelay(true)?;
    let waits = (1..=STEPS).map(|step| format!("{{\"op\":\"wait\",\"t\":{step}000000}}\n"));
    for line in [format!("{{\"op\":\"join\",\"v\":1,\"name\":\"{name}\"}}\n")].into_iter().chain(waits) {
        socket.get_mut().write_all(line.as_bytes())?;
        let mut reply = String::new();
        socket.read_line(&mut reply)?;
        ensure!(reply.contains("\"grant\""), "{name} was told {reply}");
    }
    Ok(socket.get_mut().write_all(b"{\"op\":\"leave\"}\n")?)
}

pub fn grants_a_second(bench: &Bench) -> Result<()> {
    for clients in [2, 8] {
        let names: Vec<String> = (0..clients).map(|index| format!("c{index}")).collect();
        let [rate] = medians(|| {
            let mut serve = bench.command(&format!("serve --listen 127.0.0.1:0 --wait-for {}", names.join(",")));
            let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let mut said = BufReader::new(server.stderr.take().context("no standard error")?).lines();
            let first = said.next().context("it said nothing")??;
            let (own, address) = (std::env::current_exe()?, first.trim_start_matches("listening on "));
            let start = |name: &String| Command::new(&own).args([CLIENT, address, name]).spawn();
            for mut client in names.iter().map(start).collect::<Result<Vec<_>, _>>()? {
                ensure!(client.wait()?.success(), "a client failed");
            }
            let report: serde_json::Value = serde_json::from_slice(&server.wait_with_output()?.stdout)?;
            Ok([(clients * STEPS) as f64 * 1e9 / report["wall_ns"].as_f64().context("no wall time")?])
        })?;
        println!("  {clients} clients: {rate:.0} grants a second");
    }
    Ok(())
}
