/** The commands that read records without a consumer group: range, get, history and tail. */
@NullMarked
package io.ringstream.cli.read;

import org.jspecify.annotations.NullMarked;
