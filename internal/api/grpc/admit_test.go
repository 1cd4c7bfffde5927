package grpcapi

import (
	"testing"

	"github.com/streamschema/registry/internal/registry"
)

func TestACallWithNoDeclaredRoleIsDenied(t *testing.T) {
	if err := new(edge).admit(t.Context(), "/streamschema.v1.RegistryService/Forgotten", nil); !registry.HasCode(err, registry.Denied) {
		t.Errorf("err = %v", err)
	}
}
