// Package daemonlog gives every daemon the same kind of log.
package daemonlog

import (
	"io"

	"github.com/sirupsen/logrus"

	"github.com/spindle/spindle/internal/conf"
)

// New returns a logger that writes lines to w, at the level that c sets.
func New(c *conf.Conf, w io.Writer) *logrus.Logger {
	log := logrus.New()
	log.SetOutput(w)
	log.SetFormatter(&logrus.TextFormatter{FullTimestamp: true, TimestampFormat: "2006-01-02T15:04:05.000Z07:00"})
	if level, err := logrus.ParseLevel(conf.LogLevel.Get(c)); err == nil {
		log.SetLevel(level)
	}
	return log
}
