package provider

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// A store holds the kept output of all owners to maxStoredOutputBytes.
type store struct {
	// bytes is counted by the outputs themselves.
	bytes atomic.Int64

	mu sync.Mutex
	// finished holds the commands whose output may go, the oldest first.
	finished list.List
}

// keep makes a dead command's output the last to be evicted, unless it has a place already.
func (s *store) keep(c *command) {
	if c.log.Kept() == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.stored == nil {
		c.stored = s.finished.PushBack(c)
	}
}

func (s *store) erase(c *command) {
	s.mu.Lock()
	if c.stored != nil {
		s.finished.Remove(c.stored)
		c.stored = nil
	}
	s.mu.Unlock()
	c.log.Erase()
}

// trim erases finished output until the total fits. Running commands are bound by their own limit alone.
func (s *store) trim(limit int64) {
	for s.bytes.Load() > limit {
		s.mu.Lock()
		oldest := s.finished.Front()
		s.mu.Unlock()
		if oldest == nil {
			return
		}
		s.erase(oldest.Value.(*command))
	}
}

func (s *service) trimStore() { s.store.trim(s.config.Load().MaxStoredOutputBytes) }
