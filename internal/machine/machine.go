// Package machine measures the machine that this process runs on.
package machine
