package security

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/pb/yarnpb"
	"github.com/spindle/spindle/yarn"
)

// Lifetime is that of the tokens which a holder of the cluster key makes for
// itself, one for each call. It is long only to allow for clocks that disagree.
const Lifetime = time.Hour

// ClusterKey signs the tokens of users and nodes. Whoever has it can be any of them.
type ClusterKey struct{ key Key }

// UserToken lets its holder call the ResourceManager as user.
func (k ClusterKey) UserToken(user string, expiry time.Time) yarn.Token {
	return k.token(UserKind, user, expiry)
}

// NodeToken lets its holder join the cluster as node.
func (k ClusterKey) NodeToken(node yarn.NodeID, expiry time.Time) yarn.Token {
	return k.token(NodeKind, node.String(), expiry)
}

// IdentifyUser returns the name in a user's token.
func (k ClusterKey) IdentifyUser(kind string, identifier []byte) (string, []byte, error) {
	user, password, err := k.identify(UserKind, kind, identifier)
	if err == nil && !fitsInPath(user) {
		err = fmt.Errorf("the user name %.80q cannot name a folder", user)
	}
	return user, password, err
}

// IdentifyNode returns the node in a node's token.
func (k ClusterKey) IdentifyNode(kind string, identifier []byte) (yarn.NodeID, []byte, error) {
	name, password, err := k.identify(NodeKind, kind, identifier)
	if err != nil {
		return yarn.NodeID{}, nil, err
	}
	node, err := yarn.ParseNodeID(name)
	return node, password, err
}

func (k ClusterKey) token(kind, name string, expiry time.Time) yarn.Token {
	return k.key.sign(kind, "", &yarnpb.ClusterTokenIdentifier{Kind: &kind, Name: &name, KeyId: &k.key.ID, ExpiryMs: new(expiry.UnixMilli())})
}

func (k ClusterKey) identify(wantedKind, kind string, identifier []byte) (name string, password []byte, err error) {
	var claims yarnpb.ClusterTokenIdentifier
	if err := decode(wantedKind, kind, identifier, &claims); err != nil {
		return "", nil, err
	}
	if claims.GetKind() != wantedKind {
		return "", nil, fmt.Errorf("it was not issued as a %s", wantedKind)
	}
	if password, err = k.key.password(claims.GetKeyId(), identifier); err != nil {
		return "", nil, fmt.Errorf("%w; set %s to a copy of the ResourceManager's key file", err, conf.ClusterKeyFile.Name())
	}
	return claims.GetName(), password, checkExpiry(time.UnixMilli(claims.GetExpiryMs()))
}

// fitsInPath reports whether nodes can put user in the names of folders, which
// they list between commas.
func fitsInPath(user string) bool {
	return user != "" && user != "." && user != ".." && len(user) <= 255 &&
		!strings.ContainsAny(user, "/,") && !strings.ContainsFunc(user, unicode.IsControl)
}
