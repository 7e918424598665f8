package yarn

// QueueReport is how much of a queue is taken, at one moment.
type QueueReport struct {
	Name string
	// Used is what the queue's containers hold.
	Used Resource
	// Free is how much more they could be given now, on all nodes together.
	Free Resource
	// Pending is what its applications have asked for and not been given.
	Pending Resource
	// MasterRoom is the size of the largest master that would start at once, by memory.
	MasterRoom Resource
	// Running counts the applications whose master has a container, and Waiting the rest.
	Running, Waiting int
}
