% Loads the nets in the first file, computes their outputs, and saves both in the second file.
paths = argv();
load(paths{1});
printf("%s\n", net.classNames{:});
A = net.IW{1} * P + net.b{1} >= 0;
A2 = cascade.LW{2, 1} * (cascade.IW{1} * P + cascade.b{1} >= 0) + cascade.b{2} >= 0;
save("-v7", paths{2}, "net", "cascade", "P", "T", "tr", "A", "A2");
