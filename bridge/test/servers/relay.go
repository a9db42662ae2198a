package servers

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/buffers"
)

// Relay stands between clients and servers, where it can delay requests, lose
// replies and stall.
type Relay struct {
	// Addresses has the relay's address for each server.
	Addresses []string

	delay     time.Duration
	listeners []net.Listener
	framed    bool
	// disguises maps each server's address, as replies spell it, to its relay's.
	disguises map[string][]byte
	lose      atomic.Pointer[func(request []byte) bool]
	stall     sync.RWMutex
}

// NewRelay relays to servers whose replies name no address, as PostgreSQL's do not.
func NewRelay(servers ...string) (*Relay, error) {
	return newRelay(new(Relay), servers, func(string, int) [][]byte { return nil })
}

// NewRedisRelay relays to Redis servers and sentinels, adding delay to each round
// trip. It edits their replies, so that clients do not learn to go round it.
func NewRedisRelay(servers []string, delay time.Duration) (*Relay, error) {
	// A port's digits alone may be part of any stored value.
	return newRelay(&Relay{delay: delay}, servers, func(host string, port int) (spellings [][]byte) {
		for _, between := range []string{"\r\n$5\r\n", "\r\n$4\r\nport\r\n$5\r\n", "\r\n:", " ", ":"} {
			spellings = append(spellings, fmt.Append(nil, host+between, port))
		}
		return spellings
	})
}

// NewKafkaRelay is the same for all the brokers of a plain-text cluster, named
// as they advertise themselves.
func NewKafkaRelay(brokers []string, delay time.Duration) (*Relay, error) {
	return newRelay(&Relay{delay: delay, framed: true}, brokers, func(host string, port int) [][]byte {
		return [][]byte{binary.BigEndian.AppendUint32([]byte(host), uint32(port))}
	})
}

func newRelay(r *Relay, servers []string, spell func(host string, port int) [][]byte) (*Relay, error) {
	r.disguises = map[string][]byte{}
	for _, server := range servers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			r.Close()
			return nil, err
		}
		r.listeners, r.Addresses = append(r.listeners, listener), append(r.Addresses, listener.Addr().String())
		host, port, _ := net.SplitHostPort(server)
		number, _ := strconv.Atoi(port)
		for i, disguise := range spell(host, listener.Addr().(*net.TCPAddr).Port) {
			r.disguises[string(spell(host, number)[i])] = disguise
		}
	}
	for i, listener := range r.listeners {
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go r.serve(client, servers[i])
			}
		}()
	}
	return r, nil
}

// LoseReplies passes on the requests that match, and cuts the connection in
// place of the reply. nil ends that.
func (r *Relay) LoseReplies(match func(request []byte) bool) { r.lose.Store(&match) }

// Stall holds all requests until resume is called.
func (r *Relay) Stall() (resume func()) {
	r.stall.Lock()
	return sync.OnceFunc(r.stall.Unlock)
}

// Close stops taking connections.
func (r *Relay) Close() {
	for _, listener := range r.listeners {
		_ = listener.Close()
	}
}

// IsProduce reports whether a request, as a Kafka relay sees it, is a Produce.
func IsProduce(request []byte) bool { return binary.BigEndian.Uint16(request[4:]) == 0 }

func (r *Relay) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()

	type piece struct {
		data []byte
		due  time.Time
	}
	var doomed atomic.Bool
	requests := make(chan piece, 64)
	go func() {
		defer close(requests)
		for data, err := r.read(client); err == nil; data, err = r.read(client) {
			requests <- piece{data, time.Now().Add(r.delay)}
		}
	}()
	go func() {
		defer server.Close()
		alarm, err := newAlarm()
		if err != nil {
			return
		}
		defer alarm.Close()
		for request := range requests {
			if alarm.sleep(time.Until(request.due)) != nil {
				return
			}
			if match := r.lose.Load(); match != nil && *match != nil && (*match)(request.data) {
				doomed.Store(true)
			}
			r.stall.RLock()
			_, _ = server.Write(request.data) // If it fails, so does the read below.
			r.stall.RUnlock()
		}
	}()
	for reply, err := r.read(server); err == nil && !doomed.Load(); reply, err = r.read(server) {
		for actual, disguise := range r.disguises {
			reply = bytes.ReplaceAll(reply, []byte(actual), disguise)
		}
		if _, err := client.Write(reply); err != nil {
			return
		}
	}
}

// read returns one of Kafka's frames or, from other servers, whatever has come.
func (r *Relay) read(conn net.Conn) ([]byte, error) {
	if !r.framed {
		room := buffers.Get(16 << 10)
		defer room.Release()
		n, err := conn.Read(room.B[:cap(room.B)])
		return bytes.Clone(room.B[:n]), err
	}
	var size [4]byte
	if _, err := io.ReadFull(conn, size[:]); err != nil {
		return nil, err
	}
	frame := make([]byte, 4+binary.BigEndian.Uint32(size[:]))
	_, err := io.ReadFull(conn, frame[copy(frame, size[:]):])
	return frame, err
}
