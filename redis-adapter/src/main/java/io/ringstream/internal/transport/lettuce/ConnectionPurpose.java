package io.ringstream.internal.transport.lettuce;

/** What a connection is for, which decides its credentials and whether its server must suit a node. */
enum ConnectionPurpose {
    /** To the server of a node. */
    NODE,
    /** To any member of a Redis Cluster, also a replica, for its slot map. */
    CLUSTER_MEMBER,
    /** To a Sentinel, with the credentials for Sentinels. */
    SENTINEL
}
