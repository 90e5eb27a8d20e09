/** The connection options and the base class of all commands that connect to a cluster. */
@NullMarked
package io.ringstream.cli.cluster;

import org.jspecify.annotations.NullMarked;
