package typed

import "unsafe"

// chunkSize trades allocations against what one kept string keeps alive.
const chunkSize = 32 << 10

// heap hands out bytes from chunks that are never reused, so that decoded
// strings are safe to keep and yet cost no allocation each.
type heap struct {
	chunk []byte
	used  int
}

func (h *heap) take(size int) []byte {
	if size > len(h.chunk)-h.used {
		if size > chunkSize/4 {
			return make([]byte, size)
		}
		h.chunk, h.used = make([]byte, chunkSize), 0
	}
	start := h.used
	h.used += size
	return h.chunk[start:h.used:h.used]
}

func (h *heap) keep(content []byte) []byte {
	kept := h.take(len(content))
	copy(kept, content)
	return kept
}

func (h *heap) text(content []byte) string {
	kept := h.keep(content)
	return unsafe.String(unsafe.SliceData(kept), len(kept))
}
