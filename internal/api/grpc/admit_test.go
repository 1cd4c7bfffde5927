package grpcapi

import (
	"testing"

	"github.com/streamschema/registry/internal/registry"
)

func TestACallWithNoDeclaredRoleIsDenied(t *testing.T) {
	if _, err := admit(t.Context(), nil, "/streamschema.v1.RegistryService/Forgotten"); !registry.HasCode(err, registry.Denied) {
		t.Errorf("err = %v", err)
	}
}
