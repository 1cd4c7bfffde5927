package text

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host is this machine by its spelling alone. No name is looked up, since
// the answer could be another by the time of the connection.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost"
}

// IsSecure reports whether an address is https, or http on loopback.
func IsSecure(u *url.URL) bool {
	return u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && IsLoopback(strings.ToLower(u.Hostname()))
}
