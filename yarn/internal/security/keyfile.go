package security

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/rpc"
)

// A key file is one line: this word, which carries the format's version, and
// the secret in hexadecimal.
const keyFileHeader = "spindle-key-v1"

const minSecretBytes = 16

// OpenClusterKey returns the key made of secret or, if that is empty, the one
// in the configured key file, which it creates if there is none.
func OpenClusterKey(c *conf.Conf, secret []byte) (ClusterKey, error) {
	if len(secret) == 0 {
		name := conf.ClusterKeyFile.Get(c)
		var err error
		if secret, err = readOrCreateKeyFile(name); err != nil {
			return ClusterKey{}, fmt.Errorf("the cluster key (%s=%s): %w", conf.ClusterKeyFile.Name(), name, err)
		}
	}
	if len(secret) < minSecretBytes {
		return ClusterKey{}, fmt.Errorf("a cluster key needs at least %d bytes, not %d", minSecretBytes, len(secret))
	}
	return ClusterKey{keyOf(secret)}, nil
}

func readOrCreateKeyFile(name string) ([]byte, error) {
	secret, err := readKeyFile(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	if err := createKeyFile(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return readKeyFile(name)
}

func readKeyFile(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	header, digits, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
	secret, err := hex.DecodeString(digits)
	if header != keyFileHeader || err != nil || len(secret) < minSecretBytes {
		return nil, fmt.Errorf("not a %s file; copy the cluster's, or remove it to have a new key made", keyFileHeader)
	}
	return secret, nil
}

// createKeyFile links a finished file into place. Of several processes that
// start at once, one wins and none sees half a key.
func createKeyFile(name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(name), ".key-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintf(draft, "%s %x\n", keyFileHeader, rpc.NewSecret())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), name)
}
