package wire

import (
	"github.com/spindle/spindle/internal/pb/yarnpb"
	"github.com/spindle/spindle/yarn"
)

// ToQueueReport makes the message for r.
func ToQueueReport(r yarn.QueueReport) *yarnpb.QueueInfoProto {
	return &yarnpb.QueueInfoProto{
		QueueName:  &r.Name,
		MasterRoom: ToResource(r.MasterRoom),
		QueueStatistics: &yarnpb.QueueStatisticsProto{
			NumAppsRunning: new(int64(r.Running)), NumAppsPending: new(int64(r.Waiting)),
			AllocatedMemoryMB: &r.Used.MemoryMB, AllocatedVCores: new(int64(r.Used.VCores)),
			AvailableMemoryMB: &r.Free.MemoryMB, AvailableVCores: new(int64(r.Free.VCores)),
			PendingMemoryMB: &r.Pending.MemoryMB, PendingVCores: new(int64(r.Pending.VCores)),
		},
	}
}

// FromQueueReport reads a queue's report.
func FromQueueReport(m *yarnpb.QueueInfoProto) yarn.QueueReport {
	s := m.GetQueueStatistics()
	return yarn.QueueReport{
		Name:       m.GetQueueName(),
		Used:       yarn.Resource{MemoryMB: s.GetAllocatedMemoryMB(), VCores: int(s.GetAllocatedVCores())},
		Free:       yarn.Resource{MemoryMB: s.GetAvailableMemoryMB(), VCores: int(s.GetAvailableVCores())},
		Pending:    yarn.Resource{MemoryMB: s.GetPendingMemoryMB(), VCores: int(s.GetPendingVCores())},
		MasterRoom: FromResource(m.GetMasterRoom()),
		Running:    int(s.GetNumAppsRunning()),
		Waiting:    int(s.GetNumAppsPending()),
	}
}
