package cliflags

import "errors"

// The exit codes of every command.
const (
	ExitSuccess   = 0
	ExitFailure   = 1
	ExitWrongCall = 2
)

type wrongCall struct{ error }

func (w wrongCall) Unwrap() error { return w.error }

// WrongCall marks err as a fault in what was asked, not in carrying it out.
// It passes nil through.
func WrongCall(err error) error {
	if err == nil {
		return nil
	}
	return wrongCall{err}
}

// ExitCode is the exit code of a command that ended with err.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return ExitSuccess
	case errors.As(err, new(wrongCall)):
		return ExitWrongCall
	default:
		return ExitFailure
	}
}
