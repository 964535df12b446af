package dev.zonda.tornado;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** What the plug-in throws for the parts of the API that it does not have. */
final class Unsupported {
    private Unsupported() {}

    static TornadoRuntimeException feature(String what) {
        return new TornadoRuntimeException(what + " is not supported by Zonda's back end for TornadoVM");
    }

    /**
     * An object of the interface with its default methods and those that {@code partial} has. The rest, which serve
     * TornadoVM's own runtime or come with a later API, throw and say so.
     */
    static <T> T rest(Class<T> type, Object partial) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new Forwarder(partial)));
    }

    /** The object that {@link #rest} has wrapped. */
    static Object partial(Object whole) {
        return ((Forwarder) Proxy.getInvocationHandler(whole)).partial();
    }

    private record Forwarder(Object partial) implements InvocationHandler {
        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            if (method.getName().equals("equals") && method.getParameterCount() == 1) {
                return proxy == arguments[0];
            }
            try {
                return partial.getClass()
                        .getMethod(method.getName(), method.getParameterTypes())
                        .invoke(partial, arguments);
            } catch (NoSuchMethodException e) {
                if (method.isDefault()) {
                    return InvocationHandler.invokeDefault(proxy, method, arguments);
                }
                throw feature(method.getDeclaringClass().getSimpleName() + "." + method.getName());
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }
}
