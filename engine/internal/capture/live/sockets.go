package live

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/target"
)

// describeSockets gives sockets their addresses. It reads only the tables of the protocols that are there, as those are slow.
func describeSockets(t task, files []*openFile) {
	sockets, tables := map[uint64][]*openFile{}, map[string]bool{}
	for _, f := range files {
		if f.Kind != target.Socket {
			continue
		}
		name := make([]byte, 32)
		n, _ := unix.Getxattr(t.descriptor(f.Number), "system.sockprotoname", name)
		protocol, _, _ := strings.Cut(unix.ByteSliceToString(name[:max(n, 0)]), "-") // Such as "TCPv6" or "UNIX-STREAM".
		f.Protocol = strings.NewReplacer("v6", "", "UNIX", "Unix", "NETLINK", "netlink").Replace(protocol)
		sockets[f.inode], tables[protocol] = append(sockets[f.inode], f), true
	}
	var internet []internetSocket
	for _, protocol := range []string{"TCP", "TCPv6", "UDP", "UDPv6"} {
		if tables[protocol] {
			internet = append(internet, t.internetSockets(protocol)...)
		}
	}
	describeInternet(internet, sockets)
	if tables["UNIX"] {
		describeUnix(t, sockets)
	}
}

// internetSocket is a line of a table such as /proc/net/tcp.
type internetSocket struct {
	connection
	state, unsent, unread, inode uint64
}

type connection struct {
	tcp           bool
	local, remote netip.AddrPort
}

func (t task) internetSockets(protocol string) (sockets []internetSocket) {
	number := func(text string, base int) uint64 {
		n, _ := strconv.ParseUint(text, base, 64)
		return n
	}
	// An address is printed as words in this machine's order.
	address := func(text string) netip.AddrPort {
		host, port, _ := strings.Cut(text, ":")
		raw, _ := hex.DecodeString(host)
		for i := 0; i+4 <= len(raw); i += 4 {
			binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
		}
		addr, _ := netip.AddrFromSlice(raw)
		return netip.AddrPortFrom(addr.Unmap(), uint16(number(port, 16)))
	}
	for line := range strings.Lines(string(t.read("net/" + strings.ToLower(strings.Replace(protocol, "v", "", 1))))) {
		if w := strings.Fields(line); len(w) > 9 && w[0] != "sl" {
			unsent, unread, _ := strings.Cut(w[4], ":")
			ends := connection{strings.HasPrefix(protocol, "TCP"), address(w[1]), address(w[2])}
			sockets = append(sockets, internetSocket{ends, number(w[3], 16), number(unsent, 16), number(unread, 16), number(w[9], 10)})
		}
	}
	return sockets
}

// tcpStates are in users' words (include/net/tcp_states.h).
var tcpStates = [...]string{2: "connecting", 3: "connecting", 4: "shut by this side", 5: "shut by this side", 7: "closed",
	8: "closed by the peer", 9: "closing", 10: target.Listening, 11: "closing"}

func describeInternet(all []internetSocket, sockets map[uint64][]*openFile) {
	inodes := make(map[connection]uint64, len(all))
	for _, s := range all {
		inodes[s.connection] = s.inode
	}
	for _, s := range all {
		for _, f := range sockets[s.inode] {
			f.Local = s.local.String()
			if s.remote.Port() != 0 {
				f.Remote, f.peer = s.remote.String(), inodes[connection{s.tcp, s.remote, s.local}]
			}
			if s.tcp && s.state < uint64(len(tcpStates)) { // Another protocol's queues count the kernel's buffers.
				f.State, f.Unread, f.Unsent = tcpStates[s.state], int(s.unread), int(s.unsent)
			}
			if f.State == "closed by the peer" { // Its end counts as a byte.
				f.Unread = max(f.Unread-1, 0)
			}
		}
	}
}

func describeUnix(t task, sockets map[uint64][]*openFile) {
	const acceptsConnections = "00010000"
	paths := map[uint64]string{}
	for line := range strings.Lines(string(t.read("net/unix"))) {
		w := strings.Fields(line)
		if len(w) < 7 {
			continue
		}
		inode, _ := strconv.ParseUint(w[6], 10, 64)
		paths[inode] = printable.String(strings.Join(w[7:], " "))
		for _, f := range sockets[inode] {
			f.Local = paths[inode]
			if w[3] == acceptsConnections {
				f.State = target.Listening
			}
		}
	}
	for inode, peer := range unixPeers() {
		for _, f := range sockets[inode] {
			f.peer, f.Remote = peer, paths[peer]
		}
	}
}

// unixPeers asks the kernel for the other end of each Unix socket in our network namespace (sock_diag(7)). No file has that.
func unixPeers() map[uint64]uint64 {
	const showPeer, peerAttribute, headerSize = 4, 2, 16
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil
	}
	kernel, order := os.NewFile(uintptr(fd), "netlink"), binary.NativeEndian
	defer kernel.Close()
	request := struct {
		unix.NlMsghdr
		Family              uint8
		_                   [3]byte
		States, Inode, Show uint32
		_                   [8]byte
	}{Family: unix.AF_UNIX, States: ^uint32(0), Show: showPeer}
	request.NlMsghdr = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	peers, buffer := map[uint64]uint64{}, make([]byte, 64<<10)
	for err = binary.Write(kernel, order, request); err == nil; {
		var n int
		n, err = kernel.Read(buffer)
		messages, _ := syscall.ParseNetlinkMessage(buffer[:n])
		for _, m := range messages {
			if m.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return peers
			}
			if len(m.Data) >= headerSize+8 && order.Uint16(m.Data[headerSize+2:]) == peerAttribute {
				peers[uint64(order.Uint32(m.Data[4:]))] = uint64(order.Uint32(m.Data[headerSize+4:]))
			}
		}
	}
	return peers
}
