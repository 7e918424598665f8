package conf

// Keys of the file systems.
var (
	LocalBlockSize = bytesKey("fs.local.block.size", "32m", 1,
		"Block size reported for local files, which is the usual size of their splits.")
	HDFSBlockSize = bytesKey("dfs.blocksize", "0", 0,
		"Block size of files written to HDFS. 0 means the NameNode's default.")
	HDFSReplication = intKey("dfs.replication", "0", 0,
		"Replicas of files written to HDFS. 0 means the NameNode's default.")
	HDFSUseHostNames = boolKey("dfs.client.use.datanode.hostname", "false",
		"Reach DataNodes by host name instead of by the address that the NameNode sees.")
	HDFSSocketTimeout = millisKey("dfs.client.socket-timeout", "60000", 0,
		"How long a NameNode or a DataNode being read may stay silent. 0 waits for ever.")
)
