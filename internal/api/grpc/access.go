package grpcapi

import (
	"context"
	"path"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/registry/fault"
)

// isPublic reports whether a method needs no token: probes have none, and the protos are no secret.
func isPublic(method string) bool {
	return strings.HasPrefix(method, "/grpc.health.") || strings.HasPrefix(method, "/grpc.reflection.")
}

// roleOf returns the least role that a method takes. The use case then checks it, or a higher one,
// on the stream and branch in question. A method that is not listed is denied to all.
func roleOf(method string) (role auth.Role, declared bool) {
	switch method {
	case pb.RegistryService_GetStream_FullMethodName,
		pb.RegistryService_ListStreams_FullMethodName,
		pb.RegistryService_GetBranch_FullMethodName,
		pb.RegistryService_FindTopic_FullMethodName,
		pb.RegistryService_ListBranches_FullMethodName,
		pb.RegistryService_BatchChange_FullMethodName, // which answers a reader as a check does
		pb.RegistryService_CheckMerge_FullMethodName,
		pb.RegistryService_CheckSchema_FullMethodName,
		pb.RegistryService_LookupSchema_FullMethodName,
		pb.RegistryService_GetVersion_FullMethodName,
		pb.RegistryService_ListVersions_FullMethodName,
		pb.RegistryService_DiffVersions_FullMethodName,
		pb.RegistryService_SearchFields_FullMethodName,
		pb.RegistryService_GetSchema_FullMethodName,
		pb.RegistryService_ValidateRecords_FullMethodName,
		pb.RegistryService_ExportSchema_FullMethodName,
		pb.RegistryService_ListConsumers_FullMethodName,
		pb.RegistryService_GetProposal_FullMethodName,
		pb.RegistryService_ListProposals_FullMethodName,
		pb.RegistryService_ListEvents_FullMethodName,
		pb.RegistryService_Watch_FullMethodName:
		return auth.Reader, true
	case pb.RegistryService_DeclareConsumer_FullMethodName,
		pb.RegistryService_RetireConsumer_FullMethodName:
		return auth.Consumer, true
	case pb.RegistryService_CreateProposal_FullMethodName,
		pb.RegistryService_ReviewProposal_FullMethodName:
		return auth.Proposer, true
	case pb.RegistryService_CreateStream_FullMethodName,
		pb.RegistryService_UpdateStream_FullMethodName,
		pb.RegistryService_CreateBranch_FullMethodName,
		pb.RegistryService_SetPlace_FullMethodName,
		pb.RegistryService_NoteProducer_FullMethodName,
		pb.RegistryService_LandProposal_FullMethodName,
		pb.RegistryService_MergeBranch_FullMethodName,
		pb.RegistryService_RegisterSchema_FullMethodName:
		return auth.Writer, true
	case pb.RegistryService_DeleteStream_FullMethodName,
		pb.RegistryService_UndeleteStream_FullMethodName,
		pb.RegistryService_UpdateBranch_FullMethodName,
		pb.RegistryService_DeleteBranch_FullMethodName,
		pb.RegistryService_RevertBranch_FullMethodName,
		pb.RegistryService_ResetBranch_FullMethodName:
		return auth.Admin, true
	}
	return 0, false
}

// admit returns a call's caller, and an error unless that has the method's least role. The caller is nil
// if it is not known.
func (e *edge) admit(ctx context.Context, method string) (*auth.Caller, error) {
	caller, err := authenticate(ctx, e.Authenticator)
	if err != nil {
		return nil, err
	}
	if role, declared := roleOf(method); !declared || !caller.CanSomewhere(role) {
		return caller, fault.New(fault.Denied, "PERMISSION_DENIED", "%q needs the %s role for %s", caller.Name, role, path.Base(method))
	}
	return caller, nil
}

// readmit is the first unary interceptor. It admits a call again, since a request may come long
// after its headers, when its token has been revoked.
func (e *edge) readmit(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if isPublic(info.FullMethod) || !e.Authenticator.Required() {
		return handle(ctx, req)
	}
	caller, err := e.admit(ctx, info.FullMethod)
	if err != nil {
		return nil, err
	}
	return handle(withCaller(ctx, caller), req)
}

func authenticate(ctx context.Context, authenticator auth.Authenticator) (*auth.Caller, error) {
	var token string
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		token = auth.Bearer(values[0])
	}
	return authenticator.Authenticate(ctx, token)
}

type callerKey struct{}

func withCaller(ctx context.Context, caller *auth.Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// callerOf returns the caller that [edge.admit] found or, failing that, one who may do nothing.
func callerOf(ctx context.Context) *auth.Caller {
	if caller, ok := ctx.Value(callerKey{}).(*auth.Caller); ok {
		return caller
	}
	return &auth.Caller{}
}
