// Package pgurl reads Postgres URLs as libpq does, and never repeats one in an error.
package pgurl

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// unsupportedParameters are libpq's, and mean nothing to our driver. It would send them to the
// server as settings, which then fails with no hint of the cause.
var unsupportedParameters = []string{
	"gssdelegation", "gsslib", "load_balance_hosts", "oauth_client_id", "oauth_client_secret", "oauth_issuer", "oauth_scope",
	"replication", "requirepeer", "requiressl", "scram_client_key", "scram_server_key",
	"ssl_max_protocol_version", "ssl_min_protocol_version", "sslcrl", "sslcrldir", "sslkeylogfile",
}

// Is reports whether some text is a Postgres URL.
func Is(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Parse returns the settings in a URL.
func Parse(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver's message quotes the URL, and cannot always find the password in a broken one.
		return nil, errors.New("the Postgres URL is not valid: check its port, its parameters and the files that they name, and percent-encode the password")
	}
	// The rest of such a password would be taken for the host or the database, which errors repeat.
	if strayAt.MatchString(url) {
		return nil, errors.New("the Postgres URL has an @ in its host or its database: percent-encode the password, with %40 for @ and %2F for /")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	if err := applyLibpqParameters(config.ConnConfig); err != nil {
		return nil, fmt.Errorf("the Postgres URL's parameter %w", err)
	}
	return config, nil
}

// strayAt matches a URL with an @ in its host or its database. Those start after the first @, unless a slash comes first.
var strayAt = regexp.MustCompile(`^postgres(?:ql)?://(?:[^@/]*@|[^@/]*/)[^?]*@`)

// applyLibpqParameters acts on the parameters that libpq handles itself, and our driver does not.
func applyLibpqParameters(config *pgx.ConnConfig) error {
	left := parameters(config.RuntimeParams)
	for _, name := range unsupportedParameters {
		if _, given := left[name]; given {
			return fmt.Errorf("%s is not supported; remove it", name)
		}
	}
	if mode := left.take("gssencmode", "disable"); mode != "disable" && mode != "prefer" {
		return errors.New("gssencmode may only be disable or prefer, as GSSAPI encryption is not supported; use sslmode")
	}
	if left.take("sslcompression", "0") != "0" {
		return errors.New("sslcompression may only be 0")
	}
	fallback := left.take("fallback_application_name", "registry")
	if _, given := left["application_name"]; !given {
		left["application_name"] = fallback
	}
	keepAlive, err := left.takeKeepAlive()
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: config.ConnectTimeout, KeepAliveConfig: keepAlive}
	if !keepAlive.Enable {
		dialer.KeepAlive = -1
	}
	config.DialFunc = dialer.DialContext
	return useHostAddress(&config.Config, left.take("hostaddr", ""))
}

// parameters are those of a URL that the driver would send to the server.
type parameters map[string]string

// take removes a parameter, and returns its value.
func (p parameters) take(name, ifAbsent string) string {
	value, given := p[name]
	delete(p, name)
	if !given {
		return ifAbsent
	}
	return value
}

func (p parameters) takeKeepAlive() (config net.KeepAliveConfig, err error) {
	number := func(name, ifAbsent string) int {
		n, parseErr := strconv.ParseUint(p.take(name, ifAbsent), 10, 16)
		if parseErr != nil {
			err = fmt.Errorf("%s must be a whole number from 0 to 65535", name)
		}
		return int(n)
	}
	config = net.KeepAliveConfig{
		Enable:   number("keepalives", "1") != 0,
		Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
		Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
		Count:    number("keepalives_count", "0"),
	}
	return config, err
}

// useHostAddress connects to an address without looking the host up. TLS still checks the host's name.
func useHostAddress(config *pgconn.Config, address string) error {
	if address == "" {
		return nil
	}
	if _, err := netip.ParseAddr(address); err != nil {
		return errors.New("hostaddr must be one IP address")
	}
	if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network != "tcp" {
		return errors.New("hostaddr needs a host's name beside it; or give the address as the host")
	}
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	return nil
}
