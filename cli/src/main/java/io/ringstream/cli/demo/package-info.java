/** The {@code demo} command: a verified workload on local servers, during which one node is added and one is killed. */
@NullMarked
package io.ringstream.cli.demo;

import org.jspecify.annotations.NullMarked;
