int[] out = new int[3];
int scale(int i) { return 2 * i; }
dev.zonda.Kernel1D kernel = i -> out[i] = scale(i);
dev.zonda.Device.current().forEach(3, kernel);
System.out.println(java.util.Arrays.toString(out));
int scale(int i) { return 5 * i; }
dev.zonda.Device.current().forEach(3, kernel);
System.out.println(java.util.Arrays.toString(out));
/exit
