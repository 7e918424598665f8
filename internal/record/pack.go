package record

import (
	"maps"
	"slices"

	"github.com/spindle/spindle/internal/vfs"
)

// Weights are in bytes of plain text that a map gets through in the same time.
const (
	localOpenWeight = 4 << 10
	// remoteOpenWeight is a call to the NameNode and a connection to a DataNode.
	remoteOpenWeight = 256 << 10
	// codecOpenWeight is setting up a decompressor.
	codecOpenWeight = 8 << 10
	// leastMapWeight is the work that repays starting another map.
	leastMapWeight = 4 << 20
)

// weight estimates the work of reading the whole file.
func (f *inputFile) weight() int64 {
	weight := f.Size
	if f.codec != nil {
		weight = f.Size*f.codec.Cost + codecOpenWeight
	}
	if f.Path.Scheme == vfs.Local {
		return weight + localOpenWeight
	}
	return weight + remoteOpenWeight
}

// fairShare is the weight of a map when files are shared among the wanted number.
func fairShare(files []*inputFile) int64 {
	var total int64
	for _, file := range files {
		total += file.weight()
	}
	return max((total+wantedMaps-1)/wantedMaps, leastMapWeight)
}

// pack groups files so that each group weighs about share, or one split if
// that is less. It takes files that have a host in common first, then those
// that have a rack in common, then the rest.
func pack(files []*inputFile, share int64) [][]*inputFile {
	p := packer{share: share, packed: make(map[*inputFile]bool, len(files))}
	p.packByPlace(files, func(r vfs.Replica) string { return r.Host })
	p.packByPlace(files, func(r vfs.Replica) string { return r.Rack })
	for len(files) > 0 {
		var group []*inputFile
		if group, files, _ = p.gather(files); len(group) > 0 {
			p.keep(group)
		}
	}
	return p.groups
}

type packer struct {
	share  int64
	packed map[*inputFile]bool
	groups [][]*inputFile
}

// packByPlace makes full groups only. Places take turns, so that the first
// does not claim every file that it has a replica of.
func (p *packer) packByPlace(files []*inputFile, place func(vfs.Replica) string) {
	queues := map[string][]*inputFile{}
	for _, file := range files {
		if len(file.blocks) == 0 {
			continue
		}
		for _, replica := range file.blocks[0].Replicas {
			name := place(replica)
			if queue := queues[name]; len(queue) == 0 || queue[len(queue)-1] != file {
				queues[name] = append(queue, file)
			}
		}
	}
	for len(queues) > 0 {
		for _, name := range slices.Sorted(maps.Keys(queues)) {
			if group, rest, full := p.gather(queues[name]); full {
				p.keep(group)
				queues[name] = rest
			} else {
				delete(queues, name)
			}
		}
	}
}

// gather takes files that are not yet packed from the front of a queue.
func (p *packer) gather(queue []*inputFile) (group, rest []*inputFile, full bool) {
	var weight int64
	for i, file := range queue {
		if p.packed[file] {
			continue
		}
		target := min(p.share, file.splitSize)
		if weight += file.weight(); len(group) > 0 && float64(weight) > slop*float64(target) {
			return group, queue[i:], true
		}
		if group = append(group, file); weight >= target {
			return group, queue[i+1:], true
		}
	}
	return group, nil, false
}

func (p *packer) keep(group []*inputFile) {
	for _, file := range group {
		p.packed[file] = true
	}
	p.groups = append(p.groups, group)
}
