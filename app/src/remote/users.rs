//! Which user of this machine is at the other end of a loopback connection.
//!
//! TCP does not say, and a password would change every client. But Linux lists each socket with its owner, in the
//! tables that proc_net(5) describes, and a caller's socket is the one whose two addresses mirror ours.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::net::{IpAddr, SocketAddr};

/// Java reaches an IPv4 address through an IPv6 socket, so a caller may be in either.
const TABLES: [&str; 2] = ["/proc/net/tcp", "/proc/net/tcp6"];

/// A table is read in pieces, and may skip a row if other sockets close in between.
const TRIES: usize = 3;

/// Admits the user whose listener it is.
pub(super) struct SameUser {
    /// Kept open, since a caller may take the last file descriptor.
    tables: Vec<File>,
    user: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Unwelcome {
    #[error("it belongs to another user (number {0}); `serve --any-user` admits all users of this machine")]
    OtherUser(u32),
    #[error(
        "its user cannot be told, as when it has closed already; `serve --any-user` admits all users of this machine"
    )]
    Unknown,
}

impl SameUser {
    /// `None` on a system that does not list its sockets.
    pub fn of(listener: SocketAddr) -> Option<Self> {
        let tables: Vec<File> = TABLES.iter().filter_map(|path| File::open(path).ok()).collect();
        let user = owner(&tables, |row| row.local == plain(listener) && row.remote.port() == 0)?;
        Some(Self { tables, user })
    }

    pub fn check(&self, ours: SocketAddr, theirs: SocketAddr) -> Result<(), Unwelcome> {
        match owner(&self.tables, |row| (row.local, row.remote) == (plain(theirs), plain(ours))) {
            Some(user) if user == self.user => Ok(()),
            Some(user) => Err(Unwelcome::OtherUser(user)),
            None => Err(Unwelcome::Unknown),
        }
    }
}

/// The same however the address is written.
fn plain(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

fn owner(tables: &[File], is_wanted: impl Fn(&Row) -> bool) -> Option<u32> {
    let search = |mut table: &File| {
        table.rewind().ok()?;
        let lines = BufReader::new(table).lines().map_while(io::Result::ok);
        lines.filter_map(|line| Row::parse(&line)).find(&is_wanted)
    };
    (0..TRIES).find_map(|_| tables.iter().find_map(search))?.user
}

#[derive(Debug, PartialEq)]
struct Row {
    local: SocketAddr,
    remote: SocketAddr,
    /// A socket that its program has closed is listed as root's, whoever had it.
    user: Option<u32>,
}

impl Row {
    fn parse(line: &str) -> Option<Self> {
        let columns: Vec<&str> = line.split_ascii_whitespace().collect();
        let [_, local, remote, _, _, _, _, user, _, inode, ..] = columns[..] else { return None };
        Some(Self {
            local: address(local)?,
            remote: address(remote)?,
            user: user.parse().ok().filter(|_| inode != "0"),
        })
    }
}

/// In hexadecimal, as one or four 32-bit words in the machine's byte order, and then the port.
fn address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let word = |index: usize| Some(u32::from_str_radix(words.get(8 * index..8 * index + 8)?, 16).ok()?.to_ne_bytes());
    let ip = match words.len() {
        8 => IpAddr::from(word(0)?),
        _ => IpAddr::from(<[u8; 16]>::try_from([word(0)?, word(1)?, word(2)?, word(3)?].as_flattened()).ok()?),
    };
    Some(SocketAddr::new(ip.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_caller_is_known_by_its_user_until_it_closes() -> io::Result<()> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let ours = listener.local_addr()?;
        let same = SameUser::of(ours).ok_or(io::ErrorKind::NotFound)?;
        let caller = TcpStream::connect(ours)?;
        let (_accepted, theirs) = listener.accept()?;
        assert_eq!(same.check(ours, theirs), Ok(()));
        let other = SameUser { user: same.user + 1, tables: same.tables };
        assert_eq!(other.check(ours, theirs), Err(Unwelcome::OtherUser(same.user)));
        drop(caller);
        assert_eq!(other.check(ours, theirs), Err(Unwelcome::Unknown));
        Ok(())
    }
}
