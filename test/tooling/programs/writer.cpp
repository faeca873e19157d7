#include <H5Cpp.h>

int main()
{
    const hsize_t length = 200, one = 1;
    H5::H5File file("0.h5", H5F_ACC_TRUNC);
    H5::DataSpace space(1, &length), memory(1, &one);
    H5::DataSet rows = file.createDataSet("rows", H5::PredType::STD_I64LE, space);
    for (hsize_t i = 0; i < length; i++) {
        space.selectHyperslab(H5S_SELECT_SET, &one, &i);
        rows.write(&i, H5::PredType::NATIVE_HSIZE, memory, space);
    }
}
