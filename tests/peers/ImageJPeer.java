import ij.IJ;
import ij.ImagePlus;
import ij.io.FileSaver;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import java.io.File;

/** "look FOLDER" has ImageJ describe each TIFF there, and "make FOLDER" has it save a hyperstack.
 * A macro would need a display. */
public class ImageJPeer {
    public static void main(String[] arguments) {
        File folder = new File(arguments[1]);
        if (arguments[0].equals("make"))
            make(new File(folder, "made.tif"));
        else
            for (File file : folder.listFiles())
                look(file);
        System.exit(0);
    }

    static void make(File file) {
        ImagePlus image = IJ.createHyperStack("made", 7, 5, 2, 3, 4, 16);
        for (int page = 0; page < image.getStackSize(); page++)
            for (int i = 0; i < 35; i++)
                image.getStack().getProcessor(page + 1).set(i, page * 1000 + i);
        Calibration calibration = image.getCalibration();
        calibration.pixelWidth = 0.25;
        calibration.pixelHeight = 0.5;
        calibration.pixelDepth = 2;
        calibration.setUnit("um");
        calibration.frameInterval = 1.5;
        new FileSaver(image).saveAsTiff(file.getPath());
    }

    /** One line: the name, the sides, the pixel size, its unit, and the last pixel of each page. */
    static void look(File file) {
        ImagePlus image = new Opener().openImage(file.getPath());
        Calibration calibration = image.getCalibration();
        System.out.printf("%s;%s %s %s %s %s;%s %s %s;%s;", file.getName(), image.getNFrames(),
                          image.getNSlices(), image.getNChannels(), image.getHeight(),
                          image.getWidth(), calibration.pixelWidth, calibration.pixelHeight,
                          calibration.pixelDepth, calibration.getUnit());
        for (int page = 1; page <= image.getStackSize(); page++) {
            ImageProcessor pixels = image.getStack().getProcessor(page);
            int last = pixels.getPixelCount() - 1;
            double value = image.getBitDepth() == 24 ? pixels.get(last) & 0xFFFFFF
                                                     : calibration.getCValue((double)pixels.getf(last));
            System.out.print(value + " ");
        }
        System.out.println();
    }
}
