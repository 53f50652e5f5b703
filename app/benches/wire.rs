//! Grants a second over loopback, with this program as each client.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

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

fn start_clients(address: &str, names: &[String]) -> Result<Vec<Child>> {
    let own = std::env::current_exe()?;
    names.iter().map(|name| Ok(Command::new(&own).args([CLIENT, address, name]).spawn()?)).collect()
}

fn wait_for(clients: Vec<Child>) -> Result<()> {
    for mut client in clients {
        ensure!(client.wait()?.success(), "a client failed");
    }
    Ok(())
}

fn served_seconds(bench: &Bench, names: &[String]) -> Result<f64> {
    let mut serve = bench.command(&format!("serve --listen 127.0.0.1:0 --wait-for {}", names.join(",")));
    let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut said = BufReader::new(server.stderr.take().context("no standard error")?).lines();
    let first = said.next().context("it said nothing")??;
    wait_for(start_clients(first.trim_start_matches("listening on "), names)?)?;
    let report: serde_json::Value = serde_json::from_slice(&server.wait_with_output()?.stdout)?;
    Ok(report["wall_ns"].as_f64().context("no wall time")? / 1e9)
}

/// The same clients in the same lockstep, against a server that only reads a line from each and writes one to each.
fn bare_seconds(names: &[String]) -> Result<f64> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let clients = start_clients(&listener.local_addr()?.to_string(), names)?;
    let mut sockets = Vec::new();
    for socket in listener.incoming().take(names.len()) {
        let socket = socket?;
        socket.set_nodelay(true)?;
        sockets.push(BufReader::new(socket));
    }
    let began = Instant::now();
    for _ in 0..=STEPS {
        for socket in &mut sockets {
            socket.skip_until(b'\n')?;
        }
        for socket in &mut sockets {
            socket.get_mut().write_all(b"{\"op\":\"grant\",\"t\":1000000000,\"inbox\":[]}\n")?;
        }
    }
    let seconds = began.elapsed().as_secs_f64();
    wait_for(clients).map(|()| seconds)
}

pub fn grants_a_second(bench: &Bench) -> Result<()> {
    for clients in [2, 8] {
        let names: Vec<String> = (0..clients).map(|index| format!("c{index}")).collect();
        let grants = (clients * STEPS) as f64;
        let [ours, bare] = medians(|| Ok([grants / served_seconds(bench, &names)?, grants / bare_seconds(&names)?]))?;
        println!(
            "  {clients} clients: {ours:.0} grants a second (target 60,000); a bare ping-pong {bare:.0}: {:.2}× (or target 0.8×)",
            ours / bare
        );
    }
    Ok(())
}
