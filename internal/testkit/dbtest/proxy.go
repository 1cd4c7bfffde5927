package dbtest

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy stands between a server and its Postgres, as a network that can fail.
type Proxy struct {
	// URL leads to the database through the proxy.
	URL string
	// Requests counts the packets that were sent to the database.
	Requests atomic.Int64

	// flowing is held for writing while the network stalls.
	flowing sync.RWMutex
	mu      sync.Mutex
	// target is empty while the network is cut.
	target, home string
	conns        []net.Conn
}

// NewProxy returns a proxy on loopback to the Postgres at a URL, for as long as the test runs.
func NewProxy(tb testing.TB, database string) *Proxy {
	tb.Helper()
	location, err := url.Parse(database)
	if err != nil {
		tb.Fatal(err)
	}
	if location.Hostname() == "" {
		tb.Skip("this test needs a Postgres that is reached by TCP")
	}
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	home := location.Host
	if location.Port() == "" {
		home += ":5432"
	}
	location.Host = listener.Addr().String()
	p := &Proxy{URL: location.String(), target: home, home: home}
	var group sync.WaitGroup
	group.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server := p.connect(tb, client); server != nil {
				group.Go(func() { p.pipe(server, client, &p.Requests) })
				group.Go(func() { p.pipe(client, server, new(atomic.Int64)) })
			}
		}
	})
	tb.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		group.Wait()
	})
	return p
}

func (p *Proxy) connect(tb testing.TB, client net.Conn) net.Conn {
	tb.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.target != "" {
		if server, err := new(net.Dialer).DialContext(tb.Context(), "tcp", p.target); err == nil {
			p.conns = append(p.conns, client, server)
			return server
		}
	}
	_ = client.Close()
	return nil
}

func (p *Proxy) pipe(to, from net.Conn, packets *atomic.Int64) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		packets.Add(1)
		p.flowing.RLock()
		_, err = to.Write(buffer[:n])
		p.flowing.RUnlock()
		if err != nil {
			return
		}
	}
}

// Cut breaks every connection, and refuses new ones until [Proxy.Mend].
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = ""
	p.closeAll()
}

// Break breaks every connection, and lets new ones through.
func (p *Proxy) Break() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeAll()
}

// Redirect breaks every connection, and leads new ones to another host and port.
func (p *Proxy) Redirect(addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.home = addr
	p.target = addr
	p.closeAll()
}

// closeAll needs the lock held.
func (p *Proxy) closeAll() {
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

// Mend undoes [Proxy.Cut].
func (p *Proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = p.home
}

// Stall holds all packets back, with no error, until resume is called.
func (p *Proxy) Stall() (resume func()) {
	p.flowing.Lock()
	return p.flowing.Unlock
}
