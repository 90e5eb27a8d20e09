/** The member list, SWIM's state transitions and anti-entropy. This package uses no I/O, threads or clocks. */
@NullMarked
package io.ringstream.membership.internal.members;

import org.jspecify.annotations.NullMarked;
