// Package launcher calls a NodeManager about one container at a time. Masters
// use it for their containers, and the ResourceManager for masters.
package launcher

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	"github.com/spindle/spindle/internal/pb/yarnpb"
	"github.com/spindle/spindle/yarn"
	"github.com/spindle/spindle/yarn/internal/wire"
)

// Start returns the metadata of the node's auxiliary services once the node has
// accepted the container. conn must present an NM token.
func Start(ctx context.Context, conn grpc.ClientConnInterface, container yarn.Container, launch yarn.LaunchContext) (map[string][]byte, error) {
	reply, err := yarnpb.NewContainerManagementProtocolServiceClient(conn).StartContainers(ctx, &yarnpb.StartContainersRequestProto{
		StartContainerRequest: []*yarnpb.StartContainerRequestProto{{
			ContainerLaunchContext: wire.ToLaunchContext(launch),
			ContainerToken:         wire.ToToken(container.Token),
		}},
	})
	if err := failure(err, reply.GetFailedRequests()); err != nil {
		return nil, fmt.Errorf("starting %s on %s: %w", container.ID, container.Node, err)
	}
	return wire.FromServiceData(reply.GetServicesMetaData()), nil
}

// Stop asks the node to kill the container.
func Stop(ctx context.Context, conn grpc.ClientConnInterface, container yarn.Container) error {
	reply, err := yarnpb.NewContainerManagementProtocolServiceClient(conn).StopContainers(ctx, &yarnpb.StopContainersRequestProto{
		ContainerId: []*yarnpb.ContainerIdProto{wire.ToContainerID(container.ID)},
	})
	if err := failure(err, reply.GetFailedRequests()); err != nil {
		return fmt.Errorf("stopping %s on %s: %w", container.ID, container.Node, err)
	}
	return nil
}

// Status asks the node how the container is doing.
func Status(ctx context.Context, conn grpc.ClientConnInterface, container yarn.Container) (yarn.ContainerStatus, error) {
	reply, err := yarnpb.NewContainerManagementProtocolServiceClient(conn).GetContainerStatuses(ctx, &yarnpb.GetContainerStatusesRequestProto{
		ContainerId: []*yarnpb.ContainerIdProto{wire.ToContainerID(container.ID)},
	})
	if err = failure(err, reply.GetFailedRequests()); err == nil && len(reply.GetStatus()) == 0 {
		err = yarn.ErrInvalidContainer
	}
	if err != nil {
		return yarn.ContainerStatus{}, fmt.Errorf("asking %s about %s: %w", container.Node, container.ID, err)
	}
	return wire.FromContainerStatus(reply.GetStatus()[0]), nil
}

// failure is the error of the whole call, or else that of its one container.
func failure(err error, failed []*yarnpb.ContainerExceptionMapProto) error {
	if err == nil && len(failed) > 0 {
		return wire.FromFailure(failed[0])
	}
	return err
}
