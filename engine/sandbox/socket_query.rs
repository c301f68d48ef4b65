//! Asking the kernel which TCP sockets listen. See `sock_diag(7)`.
//!
//! `/proc/net/tcp` says the same, but takes milliseconds, and this is asked for each connection that a test makes.

use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::libc;
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket};

use super::listeners::Listener;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const LISTENING_STATE: u32 = 10;
const HEADER_BYTES: usize = size_of::<libc::nlmsghdr>();
/// An `inet_diag_req_v2` after the header.
const REQUEST_BYTES: usize = HEADER_BYTES + 56;
/// Where an `inet_diag_msg` has these.
const PORT_OFFSET: usize = 4;
const INODE_OFFSET: usize = 68;
/// The kernel sends no more at once.
const REPLY_BYTES: usize = 32 * 1024;

pub fn tcp_listeners() -> Result<Vec<Listener>, Errno> {
    let kernel = socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkSockDiag)?;
    let mut listeners = Vec::new();
    let mut reply = vec![0; REPLY_BYTES];
    for family in [libc::AF_INET, libc::AF_INET6] {
        send(kernel.as_raw_fd(), &request(family as u8), MsgFlags::empty())?;
        let mut is_done = false;
        while !is_done {
            let length = recv(kernel.as_raw_fd(), &mut reply, MsgFlags::empty())?;
            is_done = read_messages(&reply[..length], &mut listeners)?;
        }
    }
    Ok(listeners)
}

fn request(family: u8) -> Vec<u8> {
    let mut request = Vec::new();
    request.extend((REQUEST_BYTES as u32).to_ne_bytes());
    request.extend(SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    request.extend(((libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16).to_ne_bytes());
    request.resize(HEADER_BYTES, 0);
    request.extend([family, libc::IPPROTO_TCP as u8, 0, 0]);
    request.extend((1_u32 << LISTENING_STATE).to_ne_bytes());
    request.resize(REQUEST_BYTES, 0);
    request
}

/// Gives whether the last message was among them.
fn read_messages(mut messages: &[u8], listeners: &mut Vec<Listener>) -> Result<bool, Errno> {
    while !messages.is_empty() {
        let length = u32::from_ne_bytes(field(messages, 0)?) as usize;
        let kind = u16::from_ne_bytes(field(messages, 4)?);
        let body = messages.get(HEADER_BYTES..length).ok_or(Errno::EBADMSG)?;
        if kind != SOCK_DIAG_BY_FAMILY {
            // Both the end and an error start with a status.
            let status = i32::from_ne_bytes(field(body, 0)?);
            return if status < 0 { Err(Errno::from_raw(-status)) } else { Ok(true) };
        }
        let port = u16::from_be_bytes(field(body, PORT_OFFSET)?);
        listeners.push(Listener { port, inode: u32::from_ne_bytes(field(body, INODE_OFFSET)?).into() });
        messages = &messages[length.next_multiple_of(4).min(messages.len())..];
    }
    Ok(false)
}

fn field<const BYTES: usize>(bytes: &[u8], offset: usize) -> Result<[u8; BYTES], Errno> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(Errno::EBADMSG)
}
