// Package machine measures the machine that a NodeManager runs on.
package machine
