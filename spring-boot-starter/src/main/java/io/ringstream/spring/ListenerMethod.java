package io.ringstream.spring;

import static java.util.Objects.requireNonNull;

import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.RecordStream;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/**
 * Adapts a {@link RingstreamListener} method to a subscription handler. It rejects any signature with which a record
 * could be committed before its processing completes.
 */
final class ListenerMethod {
    private final boolean receivesBatches;
    private final boolean returnsStage;
    private final Function<Delivery, ?> decoder;

    /**
     * Has the type {@code (Object value, Object records)Object}, whatever the listener's parameter count and return
     * type.
     */
    private final MethodHandle methodHandle;

    /**
     * Validates {@code method} and binds it to {@code bean}, so that calls pass through the bean's proxy and its
     * advice.
     */
    ListenerMethod(Object bean, Class<?> beanType, Method method, RecordStream stream, RingstreamCodecs codecs) {
        int parameterCount = method.getParameterCount();
        checkSignature(
                parameterCount == 1 || parameterCount == 2,
                "the method must take a Delivery, a value, or a value and its Delivery");
        ResolvableType firstParameterType = resolveParameterType(beanType, method, 0);
        receivesBatches = firstParameterType.toClass() == List.class;
        returnsStage = CompletionStage.class.isAssignableFrom(method.getReturnType());
        checkSignature(
                method.getReturnType() == void.class || (returnsStage && !receivesBatches),
                "the method must return void or, for single records, a CompletionStage");
        checkSignature(
                returnsStage
                        || !(AnnotatedElementUtils.hasAnnotation(method, Async.class)
                                || AnnotatedElementUtils.hasAnnotation(beanType, Async.class)),
                "an @Async method must return a CompletableFuture, or unprocessed records would be committed");
        checkSignature(
                parameterCount == 1 || isRecordType(getElementType(resolveParameterType(beanType, method, 1))),
                "the second parameter must be " + (receivesBatches ? "a List<Delivery>" : "a Delivery"));
        ResolvableType valueType = getElementType(firstParameterType);
        checkSignature(
                valueType.toClass() != Object.class, "the first parameter must have a specific value type, not Object");
        decoder = isRecordType(valueType) ? record -> record : stream.as(codecs.resolveCodec(valueType))::decode;
        methodHandle = bindMethod(bean, method);
    }

    Subscription subscribe(Group group, int maxBatchSize) {
        if (receivesBatches) {
            return group.subscribeBatches(
                    maxBatchSize,
                    records -> invokeListener(records.stream().map(decoder).toList(), records));
        }
        return returnsStage
                ? group.subscribeAsync(record -> (CompletionStage<?>) requireNonNull(
                        invokeListener(decoder.apply(record), record),
                        "the listener returned null instead of a CompletionStage"))
                : group.subscribe(record -> invokeListener(decoder.apply(record), record));
    }

    private @Nullable Object invokeListener(Object value, Object records) throws Exception {
        try {
            return (Object) methodHandle.invokeExact(value, records);
        } catch (Throwable thrown) {
            ReflectionUtils.rethrowException(thrown);
            return null;
        }
    }

    private ResolvableType getElementType(ResolvableType parameter) {
        return receivesBatches ? parameter.as(List.class).getGeneric(0) : parameter;
    }

    private static boolean isRecordType(ResolvableType type) {
        return type.toClass() == Delivery.class || type.toClass() == StreamRecord.class;
    }

    /**
     * Returns the type of parameter {@code index}, with the type variables of a generic superclass resolved for
     * {@code beanType}.
     */
    private static ResolvableType resolveParameterType(Class<?> beanType, Method method, int index) {
        return ResolvableType.forType(
                GenericTypeResolver.resolveType(method.getGenericParameterTypes()[index], beanType));
    }

    private static MethodHandle bindMethod(Object bean, Method declaredMethod) {
        checkSignature(!Modifier.isStatic(declaredMethod.getModifiers()), "the method must not be static");
        checkSignature(
                !(Modifier.isFinal(declaredMethod.getModifiers()) && AopUtils.isCglibProxy(bean)),
                "the method must not be final, because its bean is a CGLIB proxy");
        Method method = AopUtils.selectInvocableMethod(declaredMethod, bean.getClass());
        method.setAccessible(true);
        try {
            MethodHandle bound =
                    MethodHandles.lookup().unreflect(method).asFixedArity().bindTo(bean);
            return (method.getParameterCount() == 1 ? MethodHandles.dropArguments(bound, 1, Object.class) : bound)
                    .asType(MethodType.genericMethodType(2));
        } catch (IllegalAccessException e) {
            throw new IllegalArgumentException("the method is not accessible", e);
        }
    }

    private static void checkSignature(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
