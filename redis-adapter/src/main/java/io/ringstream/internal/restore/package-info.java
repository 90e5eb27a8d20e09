/**
 * Turns servers that were started from backups into an independent cluster. {@code ClusterRestorer} reads the servers,
 * {@code RestorePlanner} computes the new cluster state without I/O, and one script per server then stores it. No address from a
 * backup is ever contacted. All classes are confined to the event loop.
 */
@NullMarked
package io.ringstream.internal.restore;

import org.jspecify.annotations.NullMarked;
