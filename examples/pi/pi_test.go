package pi_test

import (
	"errors"
	"testing"

	"github.com/spindle/spindle/examples/pi"
	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

func TestGivesHadoopsEstimate(t *testing.T) {
	for args, estimate := range map[[2]string]string{
		{"2", "5"}:     "3.60000000000000000000",
		{"16", "1000"}: "3.14250000000000000000",
		{"1", "16000"}: "3.14250000000000000000",
	} {
		got := mrtest.Case{Args: args[:]}.Run(t, pi.Driver).Printed
		if want := "Estimated value of Pi is " + estimate + "\n"; got != want {
			t.Errorf("pi %s printed %q, want %q", args, got, want)
		}
	}
}

func TestRefusesWrongArguments(t *testing.T) {
	for _, args := range [][]string{{"2"}, {"0", "5"}, {"2", "0"}, {"2", "many"}, {"2", "9223372036854775807"}} {
		if _, err := (mrtest.Case{Args: args}).Try(t, pi.Driver); !errors.Is(err, mrclient.ErrUsage) {
			t.Errorf("pi %s: got %v, want a usage error", args, err)
		}
	}
}
