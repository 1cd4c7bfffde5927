package cli

import (
	"net/url"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/daemon/certs"
	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// upstreamFlags say how to reach another registry.
type upstreamFlags struct {
	caFile         string
	allowCleartext bool
}

func (f *upstreamFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.caFile, "upstream-ca", "", "for the other registry, trust the authorities in this PEM `FILE`")
	flags.BoolVar(&f.allowCleartext, "allow-cleartext-upstream", false, "send credentials to an http:// registry beyond loopback")
	bindEnvironment(flags, "upstream-ca", "allow-cleartext-upstream")
}

// open returns another registry, and the user and password in its URL.
func (f *upstreamFlags) open(location string) (*upstream.Registry, *url.Userinfo, error) {
	settings, err := certs.Client(f.caFile, "", "")
	if err != nil {
		return nil, nil, &exitError{exitUsage, err}
	}
	other, user, err := upstream.Open(location, upstream.Options{TLS: settings, AllowCleartext: f.allowCleartext})
	if err != nil {
		return nil, nil, &exitError{exitUsage, err}
	}
	return other, user, nil
}

// caller returns one for the registry at a URL, with the user and password in that. It is nil for no URL.
func (f *upstreamFlags) caller(location string) (*upstream.Caller, error) {
	if location == "" {
		return nil, nil
	}
	other, user, err := f.open(location)
	if err != nil {
		return nil, err
	}
	return new(other.AsUser(user)), nil
}
