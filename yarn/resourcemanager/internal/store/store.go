// Package store keeps what a ResourceManager would need to take up its
// applications again.
package store

import (
	"sync"
	"time"

	"github.com/spindle/spindle/yarn"
)

// Application is a submission with what the ResourceManager added to it.
type Application struct {
	yarn.Submission
	User      string
	Submitted time.Time
}

// Store holds the applications that have not ended. A submission is
// acknowledged only after Save has returned. It is safe for concurrent use.
type Store interface {
	Save(Application) error
	// Remove succeeds if the application is not there.
	Remove(yarn.ApplicationID) error
}

// Memory is the Store of a ResourceManager that does not recover. Its zero value is empty.
type Memory struct {
	applications sync.Map
}

// Save implements Store.
func (m *Memory) Save(application Application) error {
	m.applications.Store(application.ID, application)
	return nil
}

// Remove implements Store.
func (m *Memory) Remove(id yarn.ApplicationID) error {
	m.applications.Delete(id)
	return nil
}
